{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits_sim" "help bbandits_sim"}{...}
{vieweralsosee "bbandits_initialize" "help bbandits_initialize"}{...}
{vieweralsosee "[PSS-2] power" "help power"}{...}
{viewerjumpto "Syntax" "bbandits_power##syntax"}{...}
{viewerjumpto "Description" "bbandits_power##description"}{...}
{viewerjumpto "Options" "bbandits_power##options"}{...}
{viewerjumpto "Examples" "bbandits_power##examples"}{...}
{viewerjumpto "Stored results" "bbandits_power##results"}{...}
{title:Title}

{phang}
{bf:bbandits_power} {hline 2} Compare batched bandit designs by power and regret, solve for a size, or search for the best design


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_power} [{it:means}] [{cmd:,} {it:options}]

{pstd}
{it:means} is a {help numlist} with each arm's true mean. To simulate strata, give a row of means for each,
and separate the rows by a backslash. The means may be left out with {cmd:pilot()}. Arms are numbered from 0.

{synoptset 32 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Design}
{synopt:{opt b:atch(numlist)}}number of batches; default 25{p_end}
{synopt:{opt s:ize(numlist)}}units in a batch; default 100{p_end}
{synopt:{opt as:signment(name)}}{cmd:balanced} (the default) or {cmd:independent}{p_end}
{synopt:{opt con:trol(numlist)}}fixed share for arm 0{p_end}
{synopt:{opt minimize}}a lower outcome is better{p_end}
{synopt:{opt sizes(numlist)}}each batch's size, in place of {cmd:batch()} and {cmd:size()}{p_end}

{syntab:Policy}
{synopt:{opt pol:icy(names)}}any of {cmd:greedy}, {cmd:thompson}, {cmd:exploration}, {cmd:linear}, {cmd:softmax}, {cmd:ucb}, {cmd:sae} and {cmd:uniform}{p_end}
{synopt:{opt g:reedy}}epsilon-greedy alone; the default{p_end}
{synopt:{opt epsilon}}the same as {cmd:greedy}{p_end}
{synopt:{opt t:hompson}}Thompson sampling alone{p_end}
{synopt:{opt sae}}successive elimination{p_end}
{synopt:{opt e:ps(numlist)}}exploring share of {cmd:greedy}; default 0.1{p_end}
{synopt:{opt c:lipping(numlist)}}floor on every arm's share; default 0.05{p_end}
{synopt:{opt d:ecay(numlist)}}multiply epsilon or the floor by this after each batch; default 1{p_end}
{synopt:{opt ex:ploration_phase(numlist)}}number of first batches that are split evenly; default 0{p_end}
{synopt:{opt mix(numlist)}}spread this share evenly, and let the policy divide the rest{p_end}
{synopt:{opt targeted}}give each stratum its own probabilities{p_end}
{synopt:{opt temperature(numlist)}}temperature of {cmd:softmax}; default 0.1{p_end}
{synopt:{opt bonus(numlist)}}weight of the bonus in {cmd:ucb}; default sqrt(2){p_end}
{synopt:{opt prior(# #)}}prior of {cmd:thompson} and {cmd:exploration}; default flat{p_end}

{syntab:Stopping rule}
{synopt:{opt efficacy(names)}}stop at the boundary {cmd:obfleming} or {cmd:pocock}; the default is {cmd:none}{p_end}
{synopt:{opt superiority(numlist)}}stop when an arm's probability of being best is above this{p_end}
{synopt:{opt inferiority(numlist)}}drop an arm when that probability is below this{p_end}
{synopt:{opt equivalence(margin probability)}}stop when the active arms probably lie within the margin{p_end}
{synopt:{opt futility(margin probability)}}drop an arm whose gain over the reference is probably below the margin{p_end}

{syntab:Outcomes}
{synopt:{opt dist:ribution(name)}}{cmd:normal}, {cmd:bernoulli}, {cmd:lognormal} or {cmd:poisson}{p_end}
{synopt:{opt sta:ndard_deviations(numlist)}}standard deviation, for all arms or for each; default 1{p_end}
{synopt:{opt pilot(outcome [arm])}}draw outcomes from the data in memory{p_end}
{synopt:{opt covariates(varlist)}}the pilot's covariates, which the test adjusts for{p_end}
{synopt:{opt miss:ing(values)}}codes or words that mean that the pilot's outcome is unknown{p_end}
{synopt:{opt succ:ess(value)}}the value of a two-valued outcome that counts as 1{p_end}
{synopt:{opt id(varname)}}identifies a unit of the pilot{p_end}
{synopt:{opt strata(numlist)}}the strata's shares; by default they are equal{p_end}
{synopt:{opt clusters(size icc)}}assign whole clusters of this size and correlation{p_end}
{synopt:{opt dr:ift(numlist)}}rise in every mean from the first batch to the last{p_end}
{synopt:{opt del:ay(numlist)}}batches that pass before an outcome is known{p_end}
{synopt:{opt at:trition(numlist)}}share of outcomes that are never observed{p_end}
{synopt:{opt r2(numlist)}}share of the variance that covariates explain{p_end}
{synopt:{opt slopes(numlist \ ...)}}each arm's slope on each standard normal covariate{p_end}
{synopt:{opt takeup(numlist)}}share of each arm that takes it up{p_end}
{synopt:{opt learn_from(numlist)}}rates of an early outcome, from which the policy learns{p_end}
{synopt:{opt correlation(#)}}latent correlation of the early and the tested outcome; default 0{p_end}

{syntab:Test}
{synopt:{opt a:rm(#)}}the arm that is tested; by default the one with the largest effect{p_end}
{synopt:{opt r:eference_arm(#)}}the arm that it is compared with; default 0{p_end}
{synopt:{opt t:est_value(#)}}their difference under the null; default 0{p_end}
{synopt:{opt method(name)}}the test: {cmd:bols} (the default), {cmd:aipw} or {cmd:randomization}{p_end}
{synopt:{opt stationary}}let the randomization test assume that outcomes do not drift{p_end}
{synopt:{opt mcompare(name)}}adjustment for multiple tests: {cmd:holm} (the default), {cmd:bonferroni} or {cmd:none}{p_end}
{synopt:{opt factors(numlist)}}test the main effects of factors with so many levels each{p_end}
{synopt:{opt variance(name)}}{cmd:guarded} (the default) or {cmd:published}{p_end}
{synopt:{opt l:evel(#)}}confidence level; default {cmd:c(level)}{p_end}

{syntab:Solving}
{synopt:{opt pow:er(#)}}solve for the batch size that has this power{p_end}
{synopt:{opt mde}}solve for the smallest detectable difference, at {cmd:power(0.8)} by default{p_end}
{synopt:{opt target(name)}}which power: {cmd:arm} (the default), {cmd:adjusted}, {cmd:any}, {cmd:joint}, {cmd:best} or {cmd:superiority}{p_end}
{synopt:{opt calibrate}}solve for the {cmd:superiority()} that holds the level{p_end}
{synopt:{opt optimize(name)}}search for the design with the fewest {cmd:units} or the least {cmd:regret}{p_end}

{syntab:Simulation and output}
{synopt:{opt n(#)}}replications of each design; default 10,000, or 2,500 for the randomization test{p_end}
{synopt:{opt seed(#)}}random-number seed; by default drawn from Stata's generator{p_end}
{synopt:{opt threads(#)}}number of cores to use{p_end}
{synopt:{opt plan(filename)}}take the options from a study file; see {helpb bbandits_plan}{p_end}
{synopt:{opt graph}}plot the power, and any boundaries, stopping batches and searched designs{p_end}
{synopt:{opt tw:options(twoway_options)}}options added to every graph{p_end}
{synopt:{opt frame(name[, replace])}}put the table in a frame{p_end}
{synopt:{opt sav:ing(file[, replace])}}save it as .dta (the default), .csv, .xlsx, .parquet or .tex{p_end}
{synoptline}


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_power} shows what each design gains in outcomes and costs in power. It simulates every policy with every
combination of the lists that apply to it, and adds the equal split of the same size and stopping rule.
It leaves the data in memory alone. The report prints the figures that matter for your designs, and the table holds them all.

{synoptset 20}{...}
{synopt:{cmd:power}}how often the test of {cmd:arm()} rejects{p_end}
{synopt:{cmd:type1}}how often it rejects when the mean of {cmd:arm()} is moved to the null{p_end}
{synopt:{cmd:power_adjusted}}how often it rejects after the adjustment for multiple tests{p_end}
{synopt:{cmd:power_any}}how often at least one adjusted test rejects{p_end}
{synopt:{cmd:power_joint}}how often the test that all arms are equal rejects{p_end}
{synopt:{cmd:fwer}}how often any adjusted test rejects when every null is true; given with a stopping rule,
{cmd:mcompare()}, {cmd:target()}, {cmd:factors()} or {cmd:optimize()}{p_end}
{synopt:{cmd:regret}}expected outcome lost during the experiment, against giving every unit the best arm{p_end}
{synopt:{cmd:p_best_chosen}}chance that the arm finally chosen is a best arm{p_end}
{synopt:{cmd:policy_regret}}expected loss per unit from giving the chosen arm to everyone afterwards{p_end}
{synopt:{cmd:units}}expected number of people; {cmd:units_arm0}, {cmd:units_arm1}, ... give it for each arm{p_end}
{synopt:{cmd:p_efficacy}}how often the experiment stops for efficacy; likewise {cmd:p_superiority}, {cmd:p_equivalence} and {cmd:p_futility}{p_end}
{synopt:{cmd:type1_superiority}}how often one of equal arms is declared superior{p_end}
{synopt:{cmd:power_lost}}power of the equal split minus that of this design{p_end}
{synopt:{cmd:regret_saved}}regret of the equal split minus that of this design{p_end}

{pstd}
Monte Carlo errors are in the variables that end in {cmd:_se}. A replication in which the test is undefined counts as not rejecting;
{cmd:undefined} and {cmd:undefined_null} hold the shares of such replications.


{marker options}{...}
{title:Options}

{phang}
The options for the design, the policy, the {help bbandits_sim##stopping:stopping rule} and the outcomes are those of {helpb bbandits_sim}.
All rows share one distribution. It is {cmd:bernoulli} by default if {cmd:thompson} or {cmd:exploration} is among the policies.
Otherwise it is {cmd:normal}, but if every mean lies between 0 and 1, you must give {cmd:distribution()} or {cmd:standard_deviations()}.

{phang}
{cmd:pilot()} resamples each arm's outcomes, with the arms in the sorted order of {it:arm}. An outcome that takes two values counts as 0 and 1.
Give {it:means} as well if you can, because a small pilot's own differences are mostly noise. Each arm then keeps the shape of its outcomes
and moves to its mean, and a pilot of a single group, which needs no {it:arm}, lends its shape to all arms.
{cmd:missing()}, {cmd:success()} and {cmd:id()} read the pilot as they read the data of {helpb bbandits}.
The columns {cmd:power_low} and {cmd:power_high} give a confidence interval for the power, from the pilot's sampling error.

{phang}
{cmd:covariates()} names the pilot's baseline covariates. They are drawn together with the outcome, and the test adjusts for them.
For an outcome of 0 and 1, and with {cmd:clusters()}, the share of the variance that they explain is used as {cmd:r2()}.

{dlgtab:Test}

{phang}
{cmd:method()}, {cmd:stationary} and {cmd:mcompare()} choose the tests of {helpb bbandits}.
The randomization test runs each replication's design again some 200 times, and so takes much longer than the others.

{phang}
{cmd:factors()} says that the arms combine factors A, B and so on, of which the last changes fastest. Every main effect gets a column,
{cmd:power_effect1}, {cmd:power_effect2} and so on. The column {cmd:power} refers to the largest main effect,
or to the factor in which {cmd:arm()} differs from the first combination if you give that option.
If there is one mean more than there are combinations, the first is that of a control, which stands outside the factors.

{dlgtab:Solving}

{phang}
{cmd:power()} finds each design's batch size. If you gave {cmd:sizes()}, the batches keep their proportions.
The table then rests on fresh draws, so it checks the answer. Where the power cannot be reached, the size is missing, and a note says so.

{phang}
{cmd:mde} keeps the size, and moves the mean of {cmd:arm()} away from the null until the power is reached, on the side where {it:means} puts it.

{phang}
{cmd:target()} says which column is brought to {cmd:power()}. In the order listed above, the targets stand for {cmd:power}, {cmd:power_adjusted},
{cmd:power_any}, {cmd:power_joint}, {cmd:p_best_chosen} and {cmd:p_superiority}.

{phang}
{cmd:calibrate} finds the lowest {cmd:superiority()} at which equal arms get a winner no more often than {cmd:level()} allows.
It takes the worst of three nulls, with all arms at the reference's mean, at half of the lowest mean and at twice the highest,
and checks the threshold on fresh draws.

{phang}
{cmd:optimize()} searches for the design that reaches {cmd:power()}, by default 0.8, and holds the level.
It chooses the policy, its floor or epsilon, the control's share, the exploration phase, the efficacy boundary and the batch size.
Any of these that you state stays fixed, and if you give a list, the search chooses from it.
Means that all lie between 0 and 1 are taken as rates, unless you name a policy, a distribution or a standard deviation.
The table shows the best design, the equal split and Thompson sampling with its defaults. The columns {cmd:power_half},
{cmd:units_half} and {cmd:regret_half} show how they fare if every effect is half as large.

{dlgtab:Output}

{phang}
{cmd:graph} draws {cmd:Power}. A stopping rule adds {cmd:Boundaries} and {cmd:Stopping}, and {cmd:optimize()} adds {cmd:Frontier}.

{phang}
{cmd:saving()} writes the main columns to a .tex file as a journal prints them. An .xlsx file gets those on its first sheet,
and the whole table on its second. The other formats get the whole table.


{marker examples}{...}
{title:Examples}

{pstd}What does a bandit gain, and what does it cost?{p_end}
{phang2}. {stata "bbandits_power 0.10 0.13, policy(thompson greedy) batch(10) size(200 400) graph"}{p_end}

{pstd}How much does a higher floor buy?{p_end}
{phang2}. {stata "bbandits_power 0.10 0.13, thompson batch(10) size(400) clipping(0.05 0.1 0.2 0.3) frame(designs, replace)"}{p_end}

{pstd}The batch size for 80% power, and the smallest difference that 200 a batch can detect{p_end}
{phang2}. {stata "bbandits_power 0.10 0.13, thompson batch(10) clipping(0.2) power(0.8)"}{p_end}
{phang2}. {stata "display e(size)"}{p_end}
{phang2}. {stata "bbandits_power 0.10 0.13, thompson batch(10) clipping(0.2) size(200) mde"}{p_end}

{pstd}What does a look after every batch save?{p_end}
{phang2}. {stata "bbandits_power 0.30 0.38, thompson clipping(0.2) batch(10) size(200) efficacy(none obfleming) n(2000)"}{p_end}

{pstd}The threshold for declaring a winner{p_end}
{phang2}. {stata "bbandits_power 0.20 0.28, thompson batch(10) size(200) calibrate n(4000)"}{p_end}
{phang2}. {stata "display e(superiority)"}{p_end}

{pstd}The design that needs the fewest units to show that arm 2 beats the control{p_end}
{phang2}. {stata "bbandits_power 0.10 0.11 0.15, optimize(units) arm(2) target(adjusted) batch(4) n(1000) graph"}{p_end}
{phang2}. {stata `"display "`e(design)'""'}{p_end}

{pstd}Outcomes from a pilot{p_end}
{phang2}. {stata "bbandits_sim 10 10, policy(uniform) distribution(lognormal) standard_deviations(15) batch(1) size(400)"}{p_end}
{phang2}. {stata "bbandits_power 10 13, pilot(reward chosen_arm) eps(0.4) batch(5) size(200) n(2000)"}{p_end}


{marker results}{...}
{title:Stored results}

{synoptset 30 tabbed}{...}
{p2col 5 30 34 2: Scalars}{p_end}
{synopt:{cmd:e(power)}, {cmd:e(size)}, {cmd:e(superiority)}, ...}each column of the table's first row{p_end}
{synopt:{cmd:e(N)}, {cmd:e(designs)}}replications of each design, and rows{p_end}
{synopt:{cmd:e(arm)}, {cmd:e(reference_arm)}}the arms compared{p_end}
{synopt:{cmd:e(test_value)}, {cmd:e(level)}, {cmd:e(seed)}}as used{p_end}

{p2col 5 30 34 2: Macros}{p_end}
{synopt:{cmd:e(cmd)}, {cmd:e(cmdline)}}{cmd:bbandits_power}, and the command as typed{p_end}
{synopt:{cmd:e(version)}, {cmd:e(variance)}}the package's version, and the variance used{p_end}
{synopt:{cmd:e(method)}, {cmd:e(mcompare)}}the test and its adjustment{p_end}
{synopt:{cmd:e(target)}}the column that {cmd:target()} stands for{p_end}
{synopt:{cmd:e(policies)}, {cmd:e(boundaries)}}each row's policy, and with {cmd:efficacy()} its boundary{p_end}
{synopt:{cmd:e(design)}}with {cmd:optimize()}, the options of the best design; empty if none reaches the power{p_end}

{p2col 5 30 34 2: Matrices}{p_end}
{synopt:{cmd:e(table)}}the numeric columns of the table{p_end}
{synopt:{cmd:e(stopping)}}with a stopping rule, the share of experiments that end after each batch, designs x looks{p_end}
{synopt:{cmd:e(boundary)}}with {cmd:efficacy()}, the absolute z that stops the experiment, designs x looks{p_end}
