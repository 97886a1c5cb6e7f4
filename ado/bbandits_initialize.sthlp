{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits_update" "help bbandits_update"}{...}
{vieweralsosee "bbandits_next" "help bbandits_next"}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{vieweralsosee "bbandits_sim" "help bbandits_sim"}{...}
{viewerjumpto "Syntax" "bbandits_initialize##syntax"}{...}
{viewerjumpto "Description" "bbandits_initialize##description"}{...}
{viewerjumpto "Options" "bbandits_initialize##options"}{...}
{viewerjumpto "Examples" "bbandits_initialize##examples"}{...}
{viewerjumpto "Stored results" "bbandits_initialize##results"}{...}
{title:Title}

{phang}
{bf:bbandits_initialize} {hline 2} Set up a live bandit experiment on a roster


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_initialize} [{cmd:,} {it:options}]

{synoptset 32 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Design}
{synopt:{opt b:atches(#)}}number of batches; default 3{p_end}
{synopt:{opt a:rms(#)}}number of arms; default 2{p_end}
{synopt:{opt lab:els(names)}}a name for each arm{p_end}
{synopt:{opt e:xploration_phase(#)}}first batches, assigned evenly at once; default 1{p_end}
{synopt:{opt sae}}successive elimination, which sets each batch's size{p_end}
{synopt:{opt con:trol(#)}}fixed share for the first arm{p_end}
{synopt:{opt seed(#)}}seed; by default drawn from Stata's generator{p_end}
{synopt:{opt plan(filename)}}take the options from a study file; see {helpb bbandits_plan}{p_end}

{syntab:Roster}
{synopt:{opt id(varname)}}variable that identifies a unit{p_end}
{synopt:{opt strata(varlist)}}groups within which each batch is balanced{p_end}
{synopt:{opt cluster(varname)}}clusters, which are assigned whole{p_end}
{synopt:{opt history(outcome arm batch)}}take over an experiment that began elsewhere{p_end}
{synopt:{opt succ:ess(value)}}with {opt history()}, the answer that counts as 1{p_end}
{synopt:{opt miss:ing(values)}}with {opt history()}, codes or words for no answer{p_end}

{syntab:Field sheet}
{synopt:{opt excel(filename[, replace all])}}write a workbook for the field team{p_end}
{synopt:{opt keep(varlist)}}other variables for that workbook{p_end}
{synoptline}


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_initialize} turns the data in memory, a row per unit, into an experiment. It cuts them in their
present order into batches that differ by at most one row, and assigns the first batches evenly.
Shuffle the rows first unless their order is the schedule. {helpb bbandits_update} assigns the other batches.
If there is no roster, because a survey platform assigns people as they come, see {helpb bbandits_next}.

{pstd}
It adds these variables, and stops with r(110) if one of them exists:

{synoptset 22}{...}
{p2col:{cmd:reward}}the outcome, for you to fill in{p_end}
{p2col:{cmd:chosen_arm}}the arm, from 1{p_end}
{p2col:{cmd:batch}}the batch, from 1{p_end}
{p2col:{cmd:chosen_arm_numeric}}the arm, from 0{p_end}
{p2col:{cmd:p_arm0}, {cmd:p_arm1}, ...}the unit's probability of each arm{p_end}
{p2col:{cmd:bb_*}}the design, the seed and the audit trail; never edit or drop them{p_end}

{pstd}
These variables are the experiment's whole state. You may sort the data, or take them through CSV or Excel to
another machine. {bf:Save the data afterwards}: the command changes them only in memory.


{marker options}{...}
{title:Options}

{phang}
{opt batches(#)} and {opt arms(#)} set the size of the design. Units that join later may add batches.

{phang}
{opt labels(names)} names the arms in every report and in the field sheet, as in {cmd:labels(control "text message" call)}.
Without {opt arms()}, it also sets their number. {cmd:chosen_arm} keeps the codes.

{phang}
{opt exploration_phase(#)} is the number of batches assigned now. With 0, the first update assigns batch 1.

{phang}
{opt sae} sets up successive elimination. With N units and B planned batches, batch i gives floor(N^(i/B)) units to
each arm that is still active. The first batch is assigned now, and each update forms the next.

{phang}
{opt control(#)} gives the first arm this share of every batch, and leaves the rest to the policy.

{phang}
{opt seed(#)} is stored in the data. An arm follows from the seed, the batch and the units' keys, and not from the order of the rows.

{phang}
{opt id(varname)} must be filled in and unique. Without it a unit is known by its present row number, and
a person who is listed twice goes unnoticed. Ids, strata or clusters that differ only in letter case or spacing are refused.

{phang}
{opt strata(varlist)} balances each batch within every combination of these variables. Missing counts as a value.
The units that are left over in small strata are balanced too, so that each arm's total is within one of its share.
The option {opt targeted} of {helpb bbandits_update} can later give each stratum its own probabilities.

{phang}
{opt cluster(varname)} gives all units of a cluster one batch and one arm. Batches then differ by at most one cluster.
A cluster must lie within one stratum.

{phang}
{opt history(outcome arm batch)} names the variables of an experiment under way. Arms count from 0 or from 1, and are missing
in the batches still to come; batches count from 1. Rename variables that have one of the names above first.
The earlier batches teach the policy, but their probabilities stay missing.

{phang}
{opt excel(filename[, replace all])} writes the field sheet, an .xlsx file that lists the units that have an arm with their id,
batch, arm and outcome. It holds neither the seed, nor the units that wait, nor your other variables. The team types the outcomes
into it, and the option {opt outcomes()} of {helpb bbandits_update} brings them back. With {cmd:all}, the workbook holds the whole
dataset instead; whoever has it can work out the future arms. With {cmd:replace}, an earlier workbook is kept under another name.

{phang}
{opt keep(varlist)} adds these variables to the field sheet, such as a name or a telephone number. Labels take the place of codes.
{cmd:_all} takes all your own variables. The {cmd:bb_} variables hold the seed, and are refused.


{marker examples}{...}
{title:Examples}

{pstd}Six hundred patients and three arms, balanced within clinics{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 600"}{p_end}
{phang2}. {stata `"generate id = "P" + string(_n)"'}{p_end}
{phang2}. {stata "generate clinic = mod(_n, 4)"}{p_end}
{phang2}. {stata "bbandits_initialize, batches(5) arms(3) id(id) strata(clinic) seed(2027)"}{p_end}
{phang2}. {stata "list id clinic batch chosen_arm p_arm0 in 1/5"}{p_end}

{pstd}Whole schools, with a fixed control share{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 1200"}{p_end}
{phang2}. {stata "generate school = ceil(_n / 20)"}{p_end}
{phang2}. {stata "bbandits_initialize, batches(4) arms(3) cluster(school) control(0.4)"}{p_end}

{pstd}Taking over after the first of two waves{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 200"}{p_end}
{phang2}. {stata "generate wave = ceil(_n / 100)"}{p_end}
{phang2}. {stata "generate treated = mod(_n, 2) if wave == 1"}{p_end}
{phang2}. {stata "generate paid = runiform() < 0.3 if wave == 1"}{p_end}
{phang2}. {stata "bbandits_initialize, history(paid treated wave)"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, thompson"}{p_end}


{marker results}{...}
{title:Stored results}

{pstd}
{cmd:bbandits_initialize} stores the same results in {cmd:e()} as {help bbandits_update##results:bbandits_update}, for the last batch
that it assigned. With {opt sae} it also sets the global macro {cmd:active_arms_macro}.
{p_end}
