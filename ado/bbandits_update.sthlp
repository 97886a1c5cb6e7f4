{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits_initialize" "help bbandits_initialize"}{...}
{vieweralsosee "bbandits_next" "help bbandits_next"}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{vieweralsosee "bbandits_sim" "help bbandits_sim"}{...}
{viewerjumpto "Syntax" "bbandits_update##syntax"}{...}
{viewerjumpto "Description" "bbandits_update##description"}{...}
{viewerjumpto "Options" "bbandits_update##options"}{...}
{viewerjumpto "Remarks" "bbandits_update##remarks"}{...}
{viewerjumpto "Examples" "bbandits_update##examples"}{...}
{viewerjumpto "Stored results" "bbandits_update##results"}{...}
{title:Title}

{phang}
{bf:bbandits_update} {hline 2} Assign a live experiment's next batch, or verify the past ones


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_update} {it:reward} {it:arm} {cmd:batch} [{cmd:,} {it:options}]

{pstd}
{it:reward} is the outcome. {it:arm} is {cmd:chosen_arm} or {cmd:chosen_arm_numeric}.

{synoptset 32 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Policy}
{synopt:{opt t:hompson}}Thompson sampling{p_end}
{synopt:{opt g:reedy}}epsilon-greedy{p_end}
{synopt:{opt sae}}successive elimination{p_end}
{synopt:{opt pol:icy(name)}}one of those, or {cmd:linear}, {cmd:exploration}, {cmd:softmax}, {cmd:ucb} or {cmd:uniform}{p_end}

{syntab:Settings}
{synopt:{opt c:lipping(#)}}floor on every arm's share; at first 0.05{p_end}
{synopt:{opt e:psilon(#)}}exploring share of {cmd:greedy}; at first 0.1{p_end}
{synopt:{opt d:ecay(#)}}batch b uses the floor or epsilon times #^(b-1); at first 1{p_end}
{synopt:{opt temperature(#)}}temperature of {cmd:softmax}; at first 0.1{p_end}
{synopt:{opt bonus(#)}}weight of the bonus of {cmd:ucb}; at first sqrt(2){p_end}
{synopt:{opt prior(# #)}}prior of {cmd:thompson} and {cmd:exploration}{p_end}
{synopt:{opt con:trol(#)}}fixed share for the first arm; 0 ends it{p_end}
{synopt:{opt mix(#)}}spread this share evenly, and let the policy divide the rest{p_end}
{synopt:{opt targeted}}give each stratum its own probabilities{p_end}
{synopt:{opt untargeted}}all strata share their probabilities, as at first{p_end}
{synopt:{opt dist:ribution(name)}}{cmd:bernoulli} for 0/1 outcomes, or {cmd:normal}{p_end}
{synopt:{opt minimize}}a lower outcome is better{p_end}
{synopt:{opt maximize}}a higher outcome is better, as at first{p_end}
{synopt:{opt ba:tch_sae(#)}}with {opt sae}: the batches planned{p_end}
{synopt:{opt s:eed(#)}}seed from this batch on{p_end}
{synopt:{opt plan(filename)}}take the options from a study file; see {helpb bbandits_plan}{p_end}

{syntab:With policy(linear)}
{synopt:{opt factors(numlist)}}the arms combine factors with so many levels each{p_end}
{synopt:{opt covariates(varlist)}}learn from outcomes that are adjusted for these{p_end}
{synopt:{opt moderators(varlist)}}give each unit probabilities of its own, from these{p_end}

{syntab:Arms}
{synopt:{opt ac:tive_arms(numlist)}}keep these arms, counted from 0, and withdraw the others{p_end}
{synopt:{opt add_arms(#)}}add so many arms from this batch on{p_end}
{synopt:{opt lab:els(names)}}names for all the arms, or for those that are added{p_end}

{syntab:Stopping rule}
{synopt:{opt efficacy(boundary)}}stop when a difference crosses {cmd:obfleming} or {cmd:pocock}; {cmd:none} lifts it{p_end}
{synopt:{opt superiority(#)}}stop when an arm's probability of being best is above #{p_end}
{synopt:{opt inferiority(#)}}drop an arm when that probability is below #{p_end}
{synopt:{opt equivalence(margin prob)}}stop when the active arms lie within the margin of each other{p_end}
{synopt:{opt futility(margin prob)}}drop an arm whose gain over the reference is below the margin{p_end}
{synopt:{opt looks(#)}}number of batches planned; by default those of the roster{p_end}
{synopt:{opt ref:erence_arm(#)}}the reference, counted from 0; at first 0{p_end}
{synopt:{opt l:evel(#)}}confidence level of {opt efficacy()}; at first {cmd:c(level)}{p_end}

{syntab:Outcome}
{synopt:{opt succ:ess(value)}}the answer that counts as 1{p_end}
{synopt:{opt miss:ing(values)}}codes or words for no answer{p_end}

{syntab:Field sheet}
{synopt:{opt out:comes(filename)}}first take in the outcomes that were typed into this file{p_end}
{synopt:{opt sheet(name)}}the worksheet that holds them{p_end}
{synopt:{opt ex:cel(filename[, replace all])}}write a workbook for the field team{p_end}
{synopt:{opt keep(varlist)}}other variables for that workbook{p_end}

{syntab:Audit}
{synopt:{opt amend}}accept changes to outcomes that are known already{p_end}
{synopt:{opt verify}}assign nothing; recompute every past assignment{p_end}
{synoptline}
{p 4 6 2}
The first update must name a policy. After that, a policy, setting or rule that you omit carries over.


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_update} checks an experiment that {helpb bbandits_initialize} set up, and assigns the earliest batch that waits,
from the outcomes known so far. It prints what is known about each arm, the new probabilities and the units assigned.
An assigned unit is never assigned again. With no batch left it stops with r(198), unless it has {opt outcomes()} to take in
or a stopping rule to apply.

{pstd}
{bf:Save the data after every update}: the command changes them only in memory.


{marker options}{...}
{title:Options}

{phang}
{opt thompson}, {opt greedy} and {opt policy(name)} run the policies of {helpb bbandits_sim}, where their settings are
described. The policy may change from one batch to the next. A setting of another policy is an error.

{phang}
{opt sae} splits a batch evenly over the active arms, and drops an arm once it is surely worse than the best.
When the next batch no longer fits, the rest of the roster goes to the best arm so far; wait for the outcomes before that update.

{phang}
{opt batch_sae(#)} changes the number of batches for which {opt sae} plans. By default it is that of {helpb bbandits_initialize}.

{phang}
{opt targeted} lets each stratum learn its own best arm, from a model that pools the strata as far as they agree. It needs an
experiment that was initialized with {opt strata()}. If no policy has been named, it is Thompson sampling. {opt untargeted} ends it.
A stopping rule judges each arm by its average over the strata. After {opt untargeted}, only {opt efficacy()} applies.

{phang}
{opt factors(numlist)}, {opt covariates(varlist)} and {opt moderators(varlist)} belong to {cmd:policy(linear)}, and carry over with it;
{cmd:none} ends any of them. The last factor changes fastest, and one more arm, the first, may be a control. The variables must be known
before assignment. Strings and {cmd:i.}{it:varname} are categories, and a missing or new value counts as the average. The data log each
unit's values and each batch's model, so {opt verify} recomputes every unit's probabilities. With moderators, {helpb bbandits} reports
AIPW, and there can be no stopping rule.

{phang}
{opt active_arms(numlist)} withdraws all other arms, under any policy. The policy then divides the batch as if the active arms
were the only ones. An arm stays out until a later {opt active_arms()} names it again.

{phang}
{opt add_arms(#)} adds arms, which take the next numbers. Each gets a variable such as {cmd:p_arm3}, which is 0 in the earlier batches.

{phang}
{opt labels(names)} names the arms in the reports and the field sheet. Put a name that holds spaces in quotes.
You may rename an arm, but not move a name from one arm to another.

{phang}
{opt efficacy()}, {opt superiority()}, {opt inferiority()}, {opt equivalence()} and {opt futility()} declare a stopping rule, as in
{helpb bbandits_sim}. Declare it at the first update. Every update then applies it to the outcomes known so far, before it assigns.
An arm that the rule drops stays out. When the rule is met, the command assigns nothing, says why, records the stop in the data, and sets
{cmd:e(stopped)} to 1. After the last batch's outcomes have come in, one more update takes the last look.
{helpb bbandits} reads the rule from the data, and allows for the looks. {cmd:none} lifts any part of the rule.
After a stop, options that would change the design are refused.

{phang}
{opt looks(#)}, {opt reference_arm(#)} and {opt level(#)} belong to that rule. They are the number of batches over which the boundary
spreads its error by their shares of the units, the arm that {opt efficacy()} and {opt futility()} compare with, and the confidence level that the boundary holds.
Under {opt efficacy()}, a batch beyond the last look is refused.

{phang}
{opt success()} and {opt missing()} work as in {helpb bbandits}, on the data and on a field sheet, and carry over. Your variable keeps its codes.

{phang}
{opt prior(# #)} takes two Beta parameters for 0/1 outcomes, at first 1 and 1. For other outcomes it takes a mean and a standard
deviation, and is flat at first.

{phang}
{opt distribution(name)} is never guessed from the outcomes. {cmd:thompson} and {cmd:exploration} assume {cmd:bernoulli}, and refuse
outcomes other than 0 and 1 until you state {cmd:normal}. {cmd:lognormal} and {cmd:poisson} act as {cmd:normal}.

{phang}
{opt seed(#)} replaces the experiment's seed. One seed gives every batch its own draw, so you need not change it.

{phang}
{opt outcomes(filename)} reads a field sheet, and copies its outcomes into the data by id before the batch is assigned.
The file may be a workbook, a CSV file or a .dta file; it needs a column named like the id and one named like the outcome.
The report counts the outcomes that are new, known already and blank. A blank cell erases nothing.
The command stops, and changes nothing, if an outcome has an unknown id, belongs to a unit without an arm, or conflicts with
another in the file or in the data, or if the file shows another arm or batch for a unit.
With {opt verify}, or after the last batch, the outcomes are taken in and nothing is assigned.

{phang}
{opt sheet(name)} names the worksheet of that file. By default it is the one that has the id and the outcome.

{phang}
{opt excel(filename[, replace all])} and {opt keep(varlist)} write the next field sheet, as in {helpb bbandits_initialize}.
With {cmd:replace}, the earlier workbook is kept under another name, which the report gives. The command stops if that workbook
holds outcomes which the data lack, or if it is open. With {opt verify}, the sheet is written and nothing is assigned.

{phang}
{opt amend} confirms that outcomes have changed on purpose. Without it the update stops if more than 5 outcomes that an update has
used have changed or gone, because the usual cause is a column that was sorted alone or a merge that went wrong. With
{opt outcomes()}, it also lets the file's outcomes replace those in the data.

{phang}
{opt verify} recomputes each batch's probabilities from the outcomes known at the time, and each arm from the seed.
It stops with r(459), and names the rows, if anything differs. Outcomes that arrived later do not upset it.


{marker remarks}{...}
{title:Remarks}

{phang}
{bf:Late outcomes.} Leave them missing. They count from the first update that sees them.

{phang}
{bf:Wrong outcomes.} Correct them. The next update logs both values, and {opt verify} fails until then.
After the last update, keep corrections in another variable.

{phang}
{bf:People who join.} Add a row with the id, strata and cluster. It joins the next batch, or the later one that you put in {cmd:batch}.
In an assigned cluster it gets the cluster's arm.

{phang}
{bf:People who leave.} Drop the row if it has no arm yet. Otherwise keep it, with the outcome missing.

{phang}
{bf:Running it twice} assigns two batches. To undo that, go back to the saved data before anyone is treated.

{phang}
{bf:Experiments from an earlier release} go on to the same arms. An option that their format cannot hold moves the data to
a later one, which that release cannot read. The report says so.

{phang}
{bf:CSV files.} If you have labelled {cmd:chosen_arm}, export with {cmd:nolabel}.


{marker examples}{...}
{title:Examples}

{pstd}Set up, and simulate the first batch's outcomes{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 600"}{p_end}
{phang2}. {stata "generate id = _n"}{p_end}
{phang2}. {stata "bbandits_initialize, batches(3) arms(3) id(id) seed(2027)"}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.2 * chosen_arm if batch == 1"}{p_end}

{pstd}Assign the second batch, and write its field sheet{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, thompson clipping(0.1) excel(field, replace)"}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.2 * chosen_arm if batch == 2"}{p_end}

{pstd}Take in whatever the team has typed, assign the third batch with the same settings, then check and analyse{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, outcomes(field)"}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.2 * chosen_arm if batch == 3"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, verify"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, nograph"}{p_end}

{pstd}A best arm for each region, with a rule that stops at a clear difference{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 2000"}{p_end}
{phang2}. {stata "generate region = mod(_n, 3)"}{p_end}
{phang2}. {stata `"bbandits_initialize, batches(5) strata(region) labels(letter "text message") seed(1)"'}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.3 if batch == 1"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, thompson targeted efficacy(obfleming)"}{p_end}
{phang2}. {stata "display e(stopped)"}{p_end}

{pstd}Replace the text message by a call{p_end}
{phang2}. {stata "replace reward = runiform() < 0.3 if batch == 2"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, add_arms(1) labels(call) active_arms(0 2)"}{p_end}

{pstd}Probabilities that follow each person's age{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 900"}{p_end}
{phang2}. {stata "generate age = runiformint(18, 80)"}{p_end}
{phang2}. {stata "bbandits_initialize, batches(3) seed(1)"}{p_end}
{phang2}. {stata "replace reward = rnormal() + (chosen_arm == 2) * (age - 50) / 30 if batch == 1"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, policy(linear) moderators(age)"}{p_end}

{pstd}Successive elimination, where a lower outcome is better{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 1000"}{p_end}
{phang2}. {stata "bbandits_initialize, batches(3) sae"}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.3 * chosen_arm if batch == 1"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, minimize"}{p_end}


{marker results}{...}
{title:Stored results}

{pstd}
{cmd:bbandits_update} stores the following in {cmd:e()}. They describe the last batch that has been assigned.

{synoptset 20 tabbed}{...}
{p2col 5 20 24 2: Scalars}{p_end}
{synopt:{cmd:e(N)}}rows{p_end}
{synopt:{cmd:e(N_assigned)}}rows with an arm{p_end}
{synopt:{cmd:e(arms)}}number of arms{p_end}
{synopt:{cmd:e(current_batch)}}the batch's number, counted from 0{p_end}
{synopt:{cmd:e(seed)}}its seed{p_end}
{synopt:{cmd:e(stopped)}}1 if the stopping rule has ended the experiment, and otherwise 0{p_end}
{synopt:{cmd:e(format)}}version of the table's format{p_end}

{p2col 5 20 24 2: Macros}{p_end}
{synopt:{cmd:e(policy)}}its policy{p_end}
{synopt:{cmd:e(stop_reason)}}{cmd:efficacy}, {cmd:superiority}, {cmd:equivalence}, {cmd:futility} or {cmd:none}{p_end}
{synopt:{cmd:e(cmd)}}{cmd:bbandits_update}{p_end}
{synopt:{cmd:e(cmdline)}}command as typed{p_end}
{synopt:{cmd:e(version)}}version of the package{p_end}

{p2col 5 20 24 2: Matrices}{p_end}
{synopt:{cmd:e(probabilities)}}each arm's probability; with {opt targeted}, a column for each stratum in the batch; with {opt moderators()}, its mean over the units{p_end}
{synopt:{cmd:e(counts)}}each arm's units{p_end}
{synopt:{cmd:e(arm_labels)}}the arms, from 0{p_end}
{synopt:{cmd:e(active_arms)}}with {opt sae} or once an arm is out, the arms still in; also in the global macro {cmd:active_arms_macro}{p_end}


{title:Reference}

{phang}
Esfandiari, H., A. Karbasi, A. Mehrabian, and V. Mirrokni. 2021. Regret bounds for batched bandits.
{it:Proceedings of the AAAI Conference on Artificial Intelligence} 35(8): 7340-7348.
{p_end}
