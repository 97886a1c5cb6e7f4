{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{vieweralsosee "bbandits_update" "help bbandits_update"}{...}
{vieweralsosee "bbandits_sim" "help bbandits_sim"}{...}
{viewerjumpto "Syntax" "bbandits_next##syntax"}{...}
{viewerjumpto "Description" "bbandits_next##description"}{...}
{viewerjumpto "Options" "bbandits_next##options"}{...}
{viewerjumpto "Examples" "bbandits_next##examples"}{...}
{viewerjumpto "Stored results" "bbandits_next##results"}{...}
{title:Title}

{phang}
{bf:bbandits_next} {hline 2} Probabilities for the next batch of an experiment on a survey platform


{marker syntax}{...}
{title:Syntax}

{pstd}Before the first batch

{p 8 17 2}
{cmd:bbandits_next}{cmd:,} {opt arms(names)} {it:policy} [{it:options}]

{pstd}After each batch

{p 8 17 2}
{cmd:bbandits_next} {it:reward} {it:arm} {it:batch} {ifin} [{cmd:,} {it:options}]

{synoptset 32 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Experiment}
{synopt:{opt arms(names)}}the arms; or arms to add, which nobody has received yet{p_end}
{synopt:{opt ac:tive_arms(names)}}keep these arms, and withdraw the others{p_end}
{synopt:{opt strata(varlist)}}groups that are known before assignment{p_end}
{synopt:{opt looks(#)}}number of batches planned{p_end}
{synopt:{opt sizes(numlist)}}people whom you plan for each batch; by default equal numbers{p_end}
{synopt:{opt as:signment(name)}}how the platform assigns: {cmd:independent}, the default, or {cmd:balanced}{p_end}
{synopt:{opt log(filename)}}keep the design in this file{p_end}
{synopt:{opt export(filename[, replace])}}write the next batch for the platform, as .csv or .json{p_end}
{synopt:{opt plan(filename)}}take the options from a study file; see {helpb bbandits_plan}{p_end}
{synopt:{opt amend}}accept changes to outcomes that the log has seen{p_end}

{syntab:Outcomes and people}
{synopt:{opt id(varname)}}identifies a person; by default {cmd:ResponseId}{p_end}
{synopt:{opt succ:ess(value)}}the answer that counts as 1{p_end}
{synopt:{opt miss:ing(values)}}codes or words for no answer{p_end}

{syntab:Policy}
{synopt:{opt t:hompson}}Thompson sampling{p_end}
{synopt:{opt g:reedy}}epsilon-greedy{p_end}
{synopt:{opt sae}}successive elimination{p_end}
{synopt:{opt pol:icy(name)}}one of those, or {cmd:linear}, {cmd:exploration}, {cmd:softmax}, {cmd:ucb} or {cmd:uniform}{p_end}

{syntab:Settings}
{synopt:{opt c:lipping(#)}}floor on every arm's share; at first 0.05{p_end}
{synopt:{opt eps(#)}}exploring share of {cmd:greedy}; at first 0.1{p_end}
{synopt:{opt epsilon(#)}}the same as {opt eps()}{p_end}
{synopt:{opt d:ecay(#)}}batch b uses the floor or epsilon times #^(b-1); at first 1{p_end}
{synopt:{opt ex:ploration_phase(#)}}first batches, which are split evenly; at first 0{p_end}
{synopt:{opt temperature(#)}}temperature of {cmd:softmax}; at first 0.1{p_end}
{synopt:{opt bonus(#)}}weight of the bonus of {cmd:ucb}; at first sqrt(2){p_end}
{synopt:{opt prior(# #)}}prior of {cmd:thompson} and {cmd:exploration}{p_end}
{synopt:{opt con:trol(#)}}fixed share for the first arm; 0 ends it{p_end}
{synopt:{opt mix(#)}}spread this share evenly, and let the policy divide the rest{p_end}
{synopt:{opt factors(numlist)}}with {cmd:policy(linear)}: the arms combine factors with so many levels each{p_end}
{synopt:{opt covariates(varlist)}}with {cmd:policy(linear)}: learn from outcomes that are adjusted for these{p_end}
{synopt:{opt targeted}}give each stratum its own probabilities{p_end}
{synopt:{opt untargeted}}all strata share their probabilities, as at first{p_end}
{synopt:{opt dist:ribution(name)}}{cmd:bernoulli} for 0/1 outcomes, or {cmd:normal}{p_end}
{synopt:{opt minimize}}a lower outcome is better{p_end}
{synopt:{opt maximize}}a higher outcome is better, as at first{p_end}

{syntab:Stopping rule}
{synopt:{opt efficacy(boundary)}}stop when a difference crosses {cmd:obfleming} or {cmd:pocock}; {cmd:none} lifts it{p_end}
{synopt:{opt superiority(#)}}stop when an arm's probability of being best is above #{p_end}
{synopt:{opt inferiority(#)}}drop an arm when that probability is below #{p_end}
{synopt:{opt equivalence(margin prob)}}stop when the active arms lie within the margin of each other{p_end}
{synopt:{opt futility(margin prob)}}drop an arm whose gain over the reference is below the margin{p_end}
{synopt:{opt ref:erence_arm(#)}}the reference, counted from 0 in the report's order; at first 0{p_end}
{synopt:{opt l:evel(#)}}confidence level of {opt efficacy()}; at first {cmd:c(level)}{p_end}
{synoptline}
{p 4 6 2}
With {opt log()}, an option that you omit carries over from the last batch. Without it, every call must name a policy.


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_next} serves experiments that have no roster, in which a survey platform assigns people as they come. From the
platform's export it prints the next batch's probabilities, also as whole percents and as ranges. Have the platform draw a whole
number from 1 to 10,000 for each person, and give the arm in whose range it lies. The manual has the steps for Qualtrics. The command changes no data.
If you know your participants in advance, see {helpb bbandits_initialize}.

{pstd}
The data need a row for everyone who has been assigned, in all batches so far. {it:arm} may be text or numbers, and {it:batch} numbers,
dates or text. Leave {it:reward} missing until it arrives, and keep that row. The rows of questions and import ids that a platform
puts under its header are passed over, and so are previews, and rows without an arm or a batch. Use the latest export alone, and do not append it to an earlier one.


{marker options}{...}
{title:Options}

{phang}
{opt arms(names)} lists the arms before the first batch. Later it adds arms that nobody has received yet. Put a name that holds spaces
in quotes. Without it, the arms are those in the data, sorted. The first arm is the one that gets the share in {opt control()}.

{phang}
{opt active_arms(names)} withdraws all other arms. With a log they stay out until you name them again.
Arms that are text may also be given by their positions, counted from 0.

{phang}
{opt strata(varlist)} gives the results a column for each combination of these variables. With {opt targeted}, each stratum learns its
own best arm, from a model that pools the strata as far as they agree. The report then also gives the probabilities for any
stratum that has not been seen yet.

{phang}
{opt looks(#)} is the number of batches that you plan. A stopping rule spreads its error over them, and {opt sae} gives the last of
them to the best arm; if you do not say, both assume 10, or twice the batches so far if that is more.
If you state it, {helpb bbandits} takes an analysis before the last batch
for an interim look. If the batches will differ in size, give {opt sizes(numlist)} in its place: a boundary then spends its error by the
share of the people.

{phang}
{opt assignment(name)} tells the later analysis how the platform assigns. With {cmd:independent}, it draws each person's arm on its
own. With {cmd:balanced}, it fills each arm's quota exactly.

{phang}
{opt id()}, {opt success()} and {opt missing()} work as in {helpb bbandits}. With ids, the log knows whose outcomes were pending at each call,
which the randomization test needs for amounts that come late, and for any late outcome with {opt covariates()}. It holds a short hash of each id, and not the id.

{phang}
{opt log(filename)} adds this batch's design to a small file, which is made if it does not exist. Use the same log before every batch,
and give it to {helpb bbandits} at the end: that can then run the design again for the randomization test. A second call for one batch
takes the place of the first. A log that does not fit the data, such as another study's, is refused with r(459).

{phang}
{opt export(filename[, replace])} writes the next batch's wave, arms, probabilities and ranges: as .csv for {cmd:pulldata()} in ODK, SurveyCTO
and Kobo, or as .json for oTree or a web service. Each call overwrites its earlier export; any other file needs {cmd:replace}.
The manual describes both formats, and has an example for each.

{phang}
{opt amend} confirms that more than 5 outcomes which the log has seen were corrected or removed on purpose.

{phang}
The policies, their settings and the stopping rule are those of {helpb bbandits_update}. When the rule is met, the command gives no
probabilities, says why, and sets {cmd:e(stopped)} to 1. If that was a mistake, repeat the call with the right options, or with the right data and {opt amend}.


{marker examples}{...}
{title:Examples}

{pstd}The first batch{p_end}
{phang2}. {stata "tempfile log"}{p_end}
{phang2}. {stata `"bbandits_next, thompson arms(control "short video") log("`log'")"'}{p_end}

{pstd}Make up an export, and ask for the second batch{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 300"}{p_end}
{phang2}. {stata "generate wave = 1"}{p_end}
{phang2}. {stata `"generate condition = cond(runiform() < 0.5, "control", "short video")"'}{p_end}
{phang2}. {stata "generate young = mod(_n, 2)"}{p_end}
{phang2}. {stata `"generate donated = runiform() < 0.2 + 0.2 * young * (condition != "control")"'}{p_end}
{phang2}. {stata `"bbandits_next donated condition wave, log("`log'")"'}{p_end}

{pstd}Instead, add an arm, and give the young and the old their own probabilities{p_end}
{phang2}. {stata `"bbandits_next donated condition wave, arms(story) strata(young) targeted log("`log'")"'}{p_end}
{phang2}. {stata "matrix list e(percent)"}{p_end}


{marker results}{...}
{title:Stored results}

{pstd}
{cmd:bbandits_next} stores the following in {cmd:e()}. The matrices have a row for each arm and a column for each stratum, in the
report's order. They are left out once the experiment has stopped.

{synoptset 20 tabbed}{...}
{p2col 5 20 24 2: Scalars}{p_end}
{synopt:{cmd:e(N)}}rows with an arm and a batch{p_end}
{synopt:{cmd:e(arms)}}number of arms{p_end}
{synopt:{cmd:e(batches)}}number of batches so far{p_end}
{synopt:{cmd:e(stopped)}}1 if the stopping rule has ended the experiment, and otherwise 0{p_end}

{p2col 5 20 24 2: Macros}{p_end}
{synopt:{cmd:e(policy)}}the policy{p_end}
{synopt:{cmd:e(stop_reason)}}{cmd:efficacy}, {cmd:superiority}, {cmd:equivalence}, {cmd:futility} or {cmd:none}{p_end}
{synopt:{cmd:e(cmd)}}{cmd:bbandits_next}{p_end}
{synopt:{cmd:e(cmdline)}}command as typed{p_end}
{synopt:{cmd:e(version)}}version of the package{p_end}

{p2col 5 20 24 2: Matrices}{p_end}
{synopt:{cmd:e(probabilities)}}the next batch's probabilities{p_end}
{synopt:{cmd:e(percent)}}the same as whole percents that sum to 100{p_end}
{synopt:{cmd:e(ranges)}}the first and last number of each arm's range, in two columns for each stratum{p_end}
{synopt:{cmd:e(new_stratum)}}with {opt targeted}, the probabilities for a stratum that has not been seen{p_end}
