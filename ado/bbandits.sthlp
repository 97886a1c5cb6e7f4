{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits_sim" "help bbandits_sim"}{...}
{vieweralsosee "bbandits_power" "help bbandits_power"}{...}
{vieweralsosee "bbandits_update" "help bbandits_update"}{...}
{viewerjumpto "Syntax" "bbandits##syntax"}{...}
{viewerjumpto "Description" "bbandits##description"}{...}
{viewerjumpto "Options" "bbandits##options"}{...}
{viewerjumpto "Live experiments" "bbandits##live"}{...}
{viewerjumpto "After the command" "bbandits##after"}{...}
{viewerjumpto "Examples" "bbandits##examples"}{...}
{viewerjumpto "Stored results" "bbandits##results"}{...}
{title:Title}

{phang}
{bf:bbandits} {hline 2} Analyse a batched bandit experiment


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits} {it:reward} {it:arm} [{it:batch}] {ifin} [{it:{help weight}}] [{cmd:,} {it:options}]

{pstd}
Show the last results again

{p 8 17 2}
{cmd:bbandits} [{cmd:,} {opt l:evel(#)}]

{synoptset 36 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Data}
{synopt:{opt miss:ing(values)}}codes or words that mean that the outcome is unknown{p_end}
{synopt:{opt succ:ess(value)}}the value of a two-valued outcome that counts as 1{p_end}
{synopt:{opt id(varname)}}identifies a unit; default is {cmd:ResponseId}, where it exists{p_end}
{synopt:{opt trials(varname)}}{it:reward} counts the successes in so many trials{p_end}
{synopt:{opt cluster(varname)}}groups that were assigned whole, or people who were assigned again and again{p_end}
{synopt:{opt cluster_weights(name)}}{cmd:equal} (the default) for the effect on the average cluster, {cmd:size} for the average person{p_end}
{synopt:{opt vce(cluster varname)}}the same as {opt cluster()}{p_end}
{synopt:{opt strata(varlist)}}groups that were assigned separately{p_end}
{synopt:{opt prob:abilities(varlist)}}each arm's probability, or that of the arm received{p_end}
{synopt:{opt minimize}}a lower reward is better{p_end}
{synopt:{opt maximize}}a higher reward is better, although the live experiment minimized{p_end}

{syntab:Covariates and outcomes}
{synopt:{opt covariates(varlist)}}adjust for these, which were known before assignment{p_end}
{synopt:{opt other:_outcomes(varlist)}}analyse these too, and adjust the p-values over all{p_end}
{synopt:{opt index}}add the mean of the standardized outcomes{p_end}
{synopt:{opt reverse(varlist)}}the outcomes of the index of which less is better{p_end}
{synopt:{opt takeup(varname)}}add the effects on those who took the treatment up{p_end}
{synopt:{opt bounds}}add Lee's bounds for missing outcomes{p_end}
{synopt:{opt balance(varlist)}}add a table of these covariates' balance{p_end}

{syntab:What is compared}
{synopt:{opt base(value)}}reference arm, by its code or label; default is the first arm{p_end}
{synopt:{opt r:eference_arm(#)}}reference arm, by its position from 0{p_end}
{synopt:{opt pairwise}}all pairs of arms{p_end}
{synopt:{opt contrast(weights)}}weights on the arms' means; a backslash starts another contrast{p_end}
{synopt:{opt factors(varlist)}}main effects of the factors that the arms combine{p_end}
{synopt:{opt interactions}}add their two-way interactions{p_end}
{synopt:{opt over(varname)}}the comparisons in each subgroup{p_end}

{syntab:Who should get which arm}
{synopt:{opt rule(varlist)}}learn a rule from these variables, and value it{p_end}
{synopt:{opt depth(#)}}most questions that the rule asks: 1, 2 (the default) or 3{p_end}
{synopt:{opt gen:erate(newvar)}}the rule's arm for every observation{p_end}
{synopt:{opt evaluate(varname)}}value the rule whose arms this variable holds{p_end}

{syntab:Test}
{synopt:{opt estimand(name)}}{cmd:constant} or {cmd:average}; default is the average where the effect changes over time{p_end}
{synopt:{opt method(name)}}{cmd:randomization}, {cmd:bols}, {cmd:aipw} or {cmd:ols}; default is the most powerful that holds{p_end}
{synopt:{opt t:est_value(#)}}value under the null; default is 0{p_end}
{synopt:{opt l:evel(#)}}confidence level; default is {cmd:c(level)}{p_end}
{synopt:{opt mcompare(name)}}{cmd:holm}, {cmd:bonferroni} or {cmd:none}; default is Holm's, or a step-down with several outcomes{p_end}
{synopt:{opt stationary}}assume that rewards do not drift, for a more powerful randomization test{p_end}
{synopt:{opt rerandomize(#)}}draws of the randomization test; default is 1,999, or more with many tests{p_end}
{synopt:{opt seed(#)}}seed of the draws{p_end}
{synopt:{opt threads(#)}}cores for the draws; default is all{p_end}
{synopt:{opt variance(name)}}of BOLS: {cmd:guarded} (the default) or {cmd:published}{p_end}
{synopt:{opt batch_weights(name)}}in BOLS: {cmd:size} (the default) or {cmd:equal}{p_end}
{synopt:{opt aipw}}add, for comparison, the AIPW that assumes no drift{p_end}

{syntab:Design that assigned the units}
{synopt:{opt log(filename)}}read it from the log that {helpb bbandits_next} kept{p_end}
{synopt:{opt plan(filename)}}take the options from a study file; see {helpb bbandits_plan}{p_end}
{synopt:{opt without(options)}}leave out these options of the plan, as a deviation{p_end}
{synopt:{opt learn_from(varname)}}the outcome from which the policy learnt; default is {it:reward}{p_end}
{synopt:{opt g:reedy}}epsilon-greedy{p_end}
{synopt:{opt epsilon}}the same as {cmd:greedy}{p_end}
{synopt:{opt t:hompson}}Thompson sampling{p_end}
{synopt:{opt sae}}successive elimination{p_end}
{synopt:{opt pol:icy(name)}}one of these, or {cmd:linear}, {cmd:exploration}, {cmd:softmax}, {cmd:ucb} or {cmd:uniform}{p_end}
{synopt:{opt e:ps(#)}}exploring share; default is 0.1{p_end}
{synopt:{opt c:lipping(#)}}floor on every arm's share; default is 0.05{p_end}
{synopt:{opt mix(#)}}share that was spread evenly{p_end}
{synopt:{opt d:ecay(#)}}factor on epsilon or the floor, per batch; default is 1{p_end}
{synopt:{opt ex:ploration_phase(#)}}first batches that were split evenly; default is 0{p_end}
{synopt:{opt temperature(#)}}of softmax; default is 0.1{p_end}
{synopt:{opt bonus(#)}}of UCB; default is the square root of 2{p_end}
{synopt:{opt prior(# #)}}two Beta parameters, or a mean and a standard deviation{p_end}
{synopt:{opt con:trol(#)}}fixed share of the first arm{p_end}
{synopt:{opt targeted}}the policy learnt each stratum's best arm{p_end}
{synopt:{opt as:signment(name)}}{cmd:balanced} (the default) or {cmd:independent}{p_end}
{synopt:{opt dist:ribution(name)}}what the posterior assumed; default is {cmd:bernoulli} if the reward has two values{p_end}
{synopt:{opt del:ay(#)}}batches before an outcome was known; default is 0{p_end}

{syntab:Looking and stopping}
{synopt:{opt efficacy(name)}}the boundary that was declared: {cmd:obfleming} or {cmd:pocock}{p_end}
{synopt:{opt superiority(#)}}the rule stopped when an arm's probability of being best was above {it:#}{p_end}
{synopt:{opt inferiority(#)}}it dropped an arm when that probability was below {it:#}{p_end}
{synopt:{opt equivalence(# #)}}it stopped when the arms lay within a margin with some probability{p_end}
{synopt:{opt futility(# #)}}it dropped an arm whose gain was below a margin with some probability{p_end}
{synopt:{opt looks(#)}}batches that were planned; default is those in the data{p_end}
{synopt:{opt anytime}}p-values and intervals that hold however often you look{p_end}
{synopt:{opt final}}the experiment ended early, for reasons unrelated to its results{p_end}

{syntab:Graphs}
{synopt:{opt p:lot_thompson}}add the graph {cmd:Posteriors}; for rewards of 0 or 1{p_end}
{synopt:{opt st:acked}}the same, with a row for each arm{p_end}
{synopt:{opt plot_batches(numlist)}}draw the posteriors after so many batches{p_end}
{synopt:{opt no:_plot}}leave out the default graphs{p_end}
{synopt:{opt nograph}}draw no graph at all{p_end}
{synopt:{opt twoptions_estimates(options)}}{it:twoway_options} for {cmd:Estimates}, the reported table{p_end}
{synopt:{opt twoptions_means(options)}}for {cmd:Means}, the arms' means{p_end}
{synopt:{opt twoptions_probbest(options)}}for {cmd:ProbBest}, their probabilities of being best by batch{p_end}
{synopt:{opt twoptions_effectbybatch(options)}}for {cmd:EffectByBatch}, each batch's own estimate{p_end}
{synopt:{opt twoptions_rule(options)}}for {cmd:Rule}, the tree of {opt rule()}{p_end}
{synopt:{opt twoptions_anytime(options)}}for {cmd:Anytime}, the intervals by batch{p_end}
{synopt:{opt twoptions_bols(options)}}for {cmd:BOLS}{p_end}
{synopt:{opt twoptions_ols(options)}}for {cmd:OLS}, which has BOLS beside it{p_end}
{synopt:{opt histoptions(options)}}for {cmd:ShareArmSelected}{p_end}
{synopt:{opt twoptions_sharebybatch(options)}}for {cmd:ShareByBatch}{p_end}
{synopt:{opt twoptions_stackedsharebybatch(options)}}for {cmd:StackedShareByBatch}{p_end}
{synopt:{opt twoptions_cumsharesbyybatch(options)}}for {cmd:CumSharesByBatch}{p_end}
{synopt:{opt twoptions_thompson(options)}}for {cmd:Posteriors}{p_end}

{syntab:Tables}
{synopt:{opt det:ail}}print the full report, with every arm and with OLS and BOLS for comparison{p_end}
{synopt:{opt saving(filename[, replace])}}a journal's table in .tex or .xlsx; or data in .dta, .csv or .parquet{p_end}
{synopt:{opt report(filename[, replace])}}an HTML page with the methods, the tables, the figures and the deviations{p_end}
{synopt:{opt frame(name[, replace])}}put the table in a frame, as data{p_end}
{synoptline}
{p 4 6 2}{it:arm} and {it:batch} may be written with {cmd:i.}, and {cmd:ib2.}{it:arm} means {cmd:base(2)}.
Leave out {it:batch} if there was only one, or if it is called {cmd:batch}.{p_end}
{p 4 6 2}{cmd:by} is allowed; see {help by}. Each group's graphs get its number after their names.{p_end}
{p 4 6 2}{opt fweight}s are allowed; see {help weight}.{p_end}


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits} compares the arms of an experiment in which earlier outcomes decided how later batches were assigned.
In such data the usual difference of means rejects too often. The command reports one test that holds, and says why it
chose that test and what the test assumes. It then shows each arm's mean and its probability of being best.

{pstd}
If the design is known, the command reports the {bf:randomization test}, which runs the design again many times on the
observed outcomes. A table from {helpb bbandits_initialize} logs its design, and so does the log of
{helpb bbandits_next}. For other data, you state it with options.
If the design is not known, it reports {bf:batched OLS} (BOLS), which compares the arms within each batch.
If you give {opt probabilities()} that differ from unit to unit, or if the batches are too small to hold two arms, it
reports {bf:AIPW}, which weights each outcome by the inverse of its probability. All three hold when outcomes drift.

{pstd}
{it:arm} and {it:batch} may be numeric, labelled or text, and the rows may be in any order. Keep the units whose
reward is missing, because the design assigned them too. The command changes no variable.


{marker options}{...}
{title:Options}

{dlgtab:Data}

{phang}
{opt missing(values)} names the codes or words for no answer, such as {cmd:missing(-99 "Don't know")}. A value that looks
like such a code stops the command until you name it, or say with {cmd:missing(none)} that all values are real.

{phang}
{opt success(value)} makes this value of a two-valued outcome 1, and the other 0. Value labels such as Yes and No need no option.

{phang}
{opt id(varname)} joins the rows of one unit where they complete each other, and refuses a unit that is listed twice.
{cmd:id(none)} switches off the default.

{phang}
{opt cluster(varname)} analyses a cluster that has one arm by its mean. If it comes back in later batches, it belongs to
the batch in which it was first assigned. If clusters hold several arms, as do people who were assigned anew each day, the
errors are cluster-robust.

{phang}
{opt strata(varlist)} names the groups within which all units of a batch had the same probabilities. You must give it,
or {opt probabilities()}, if the groups had probabilities of their own.

{phang}
{opt probabilities(varlist)} takes a variable for each arm. They are matched to the arms by name where the names tell,
as {cmd:p_control} does, and otherwise in the order of the sorted arms. A single variable holds the probability of the
arm that the unit received. Probabilities that could not have produced the observed counts are refused.

{dlgtab:Covariates and outcomes}

{phang}
{opt covariates(varlist)} takes numbers, text and factor variables such as {cmd:i.district}, all of which may be partly missing.
Every test is then made of the outcome less what the covariates predict, and the randomization test stays exact.
A covariate that differs between the arms far beyond chance is refused, since it was probably measured after assignment.

{phang}
{opt other_outcomes(varlist)} adds a panel for each outcome to the table. A unit may lack some of them. The adjusted p-values hold
over all arms and outcomes, and allow for the outcomes' correlation. The table of arms is about the first outcome.

{phang}
{opt index} adds each unit's mean of its known outcomes, each standardized over all arms, as a last outcome.

{phang}
{opt takeup(varname)} names a variable that is 1 for those who took up, in any arm; an amount gives the effect of one more unit.
The p-values are those of the main table. The intervals are Anderson and Rubin's, which hold however low the take-up.
Where the first stage cannot be told from 0 they are unbounded, and their limits are missing.

{phang}
{opt bounds} gives the values between which each arm's effect lies for those whose outcome would be known in either arm.
With up to twelve arms, the bounds appear by themselves whenever attrition differs between the arms. Pending outcomes are no attrition.

{phang}
{opt balance(varlist)} takes what {opt covariates()} takes. It compares the arms within batches and strata, since their overall
means differ under an adaptive design even where nothing is amiss. It counts everyone who was assigned.

{dlgtab:What is compared}

{phang}
{opt reference_arm(#)} counts the sorted arms from 0. If {it:#} is also the code of a different arm, it is an error;
use {opt base()} instead.

{phang}
{opt contrast(weights)} takes a weight for each of the sorted arms, and the weights must sum to 0. With three arms,
{cmd:contrast(-1 .5 .5)} compares the mean of the last two with the first.

{phang}
{opt factors(varlist)} names variables that are constant within each arm. Every combination of their levels must be
one arm. A control that stands outside the factorial has missing values in all of them.

{phang}
{opt over(varname)} may cut across clusters. It also tests that the comparisons are the same in all subgroups.

{pstd}
The randomization test compares two whole arms. For other contrasts, for factors and for subgroups, BOLS is reported.

{dlgtab:Who should get which arm}

{phang}
{opt rule(varlist)} finds the tree of questions about these variables whose arms would have given the best outcomes. The
variables must be known before assignment. They may be numbers, strings or {cmd:i.}{it:varname}, and may have missing values.
The rule's gain is estimated only on units that did not choose it. {opt generate()} also fills in observations without an outcome.

{phang}
{opt evaluate(varname)} values a rule that was made without these outcomes. The variable holds an arm's code or label.

{dlgtab:Test}

{phang}
{opt estimand(name)} settles in advance what is estimated. By default the effect is taken to be constant unless a test finds that it
changes over the batches. Then its average over all units is reported, with the larger of the two p-values. {cmd:average} always reports
that average, by BOLS or AIPW, and its interval is wider.

{phang}
{opt stationary} lets the randomization test compare units across batches. It is refused if the batches show drift.

{phang}
{opt rerandomize(#)} sets the number of draws. Without it the seed is 1, so that the same data always give the same
table. With it the seed comes from Stata's generator, so that {helpb set seed} applies.

{phang}
{cmd:variance(published)} gives the BOLS of the SSC package, and the arms' pooled means and probabilities of being best.
It rejects too often on rare or skewed outcomes.

{phang}
{opt batch_weights(name)} says how BOLS counts the batches. By default it is {cmd:size}, so that every unit has the same say.
Choose {cmd:equal} if you set the batches' sizes by the results. That is the default under successive elimination and under
{cmd:variance(published)}.

{phang}
{opt aipw} adds an estimator that is often more precise than {cmd:method(aipw)}, but that assumes that the arms' means do
not drift. Both need {opt probabilities()} or the design.

{dlgtab:Design that assigned the units}

{pstd}
The policy's options mean what they mean in {helpb bbandits_sim}. The design is checked against the observed counts. If it could
not have produced them, the report names the first batch that does not fit, and gives BOLS. If other software drew each
unit's arm on its own, add {cmd:assignment(independent)}. {opt prior()} also enters the probability of being best.

{dlgtab:Looking and stopping}

{pstd}
State the stopping rule that you declared, with the planned number of batches in {opt looks()}. The p-values and intervals
then allow for it. If you looked without a rule, and might have stopped, use {opt anytime}.

{dlgtab:Graphs and tables}

{pstd}
A graph is drawn from the results, so its options cannot name your variables. The LaTeX table needs the package
{cmd:booktabs}. A workbook has the journal's table on its first sheet, and the same results as data on the sheet {cmd:data}.


{marker live}{...}
{title:Live experiments}

{pstd}
On a table from {helpb bbandits_initialize}, the command reads the design, strata, clusters, direction and stopping rule
from the {cmd:bb_} variables, so keep those. The randomization test needs every assigned row. If rows were left out or edited,
or if arms were withdrawn by hand, the report says so and gives BOLS.

{pstd}
While batches are still to come, the analysis is an interim look. It reports BOLS with O'Brien and Fleming's boundary, so
that you may look after every batch. If the experiment has ended early for another reason, such as its budget, add {opt final}.


{marker after}{...}
{title:After the command}

{pstd}
The reported estimates are posted in {cmd:e(b)} and {cmd:e(V)}, where the arm coded 2 is {cmd:arm2}. Each standard error is
the one that the longer half of the interval implies. {helpb lincom} and {helpb test} give Wald tests from these. For one
coefficient they are close to the table. For a difference between two coefficients they depend on the reference, and can
have far less power than {opt contrast()} or {opt pairwise}. For all arms at once, use the joint test in the report.

{pstd}
{cmd:r(table)} holds the reported tests, and so do {cmd:e(p)}, {cmd:e(ci_l)} and {cmd:e(ci_u)}, which {cmd:esttab} prefers to
Wald tests. Its row {cmd:z} is the normal deviate of the p-value. {cmd:predict} and {cmd:margins} are refused.

{pstd}
{cmd:bbandits, level(#)} computes the intervals again from the data in memory, and leaves {cmd:e()} as it was.


{marker examples}{...}
{title:Examples}

{pstd}Compare three arms with the first, without the design and with it{p_end}
{phang2}. {stata "bbandits_sim 0.3 0.4 0.45, thompson batch(10) clipping(0.1) seed(1)"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, thompson clipping(0.1) nograph"}{p_end}

{pstd}Compare the mean of the two treatments with the control, and save a table for LaTeX{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, contrast(-1 .5 .5) nograph saving(results.tex, replace)"}{p_end}

{pstd}Compare all pairs, and draw only the posteriors{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, pairwise no_plot plot_thompson"}{p_end}

{pstd}Adjust for a covariate, and test a second outcome beside the first{p_end}
{phang2}. {stata "bbandits_sim 0 0.2, thompson batch(6) r2(0.5) seed(1)"}{p_end}
{phang2}. {stata "generate high = reward > 1"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, thompson covariates(x1) other_outcomes(high) nograph"}{p_end}

{pstd}A live experiment in clusters needs no design options{p_end}
{phang2}. {stata "clear"}{p_end}
{phang2}. {stata "set obs 400"}{p_end}
{phang2}. {stata "generate school = ceil(_n / 10)"}{p_end}
{phang2}. {stata "bbandits_initialize, batches(2) cluster(school)"}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.2 * chosen_arm if batch == 1"}{p_end}
{phang2}. {stata "bbandits_update reward chosen_arm batch, thompson clipping(0.2)"}{p_end}
{phang2}. {stata "replace reward = runiform() < 0.2 * chosen_arm if batch == 2"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, nograph"}{p_end}


{marker results}{...}
{title:Stored results}

{synoptset 28 tabbed}{...}
{p2col 5 28 32 2: Scalars}{p_end}
{synopt:{cmd:e(N)}, {cmd:e(N_missing)}}units used, and left out{p_end}
{synopt:{cmd:e(N_clust)}}number of clusters, if any{p_end}
{synopt:{cmd:e(r2)}}share of the first outcome's variance that the covariates explain{p_end}
{synopt:{cmd:e(arms)}, {cmd:e(batches)}}numbers of arms and of batches{p_end}
{synopt:{cmd:e(reference_arm)}}position of the reference, from 0{p_end}
{synopt:{cmd:e(test_value)}, {cmd:e(level)}}as given{p_end}
{synopt:{cmd:e(minimize)}, {cmd:e(interim)}}1 if a lower reward is better; 1 at an interim look{p_end}
{synopt:{cmd:e(p_joint)}}p-value of the test that all arms are equal{p_end}
{synopt:{cmd:e(p_heterogeneity)}}of the test that the subgroups do not differ{p_end}
{synopt:{cmd:e(p_trend)}}smallest p-value of the tests that an effect is constant over time{p_end}
{synopt:{cmd:e(p_missing)}}of the test that rewards are missing as often in every arm{p_end}
{synopt:{cmd:e(p_balance)}}of the test that all covariates in {opt balance()} are balanced{p_end}
{synopt:{cmd:e(p_rerandomize)}}of the randomization test that no arm changes any reward{p_end}
{synopt:{cmd:e(z_rerandomize)}}that test's statistic, on the scale of a z{p_end}
{synopt:{cmd:e(rerandomize)}, {cmd:e(seed)}}its draws and seed{p_end}

{p2col 5 28 32 2: Macros}{p_end}
{synopt:{cmd:e(cmd)}, {cmd:e(cmdline)}}{cmd:bbandits}, and the command as typed{p_end}
{synopt:{cmd:e(method)}, {cmd:e(reason)}}the method reported, which may also be {cmd:anytime}, and why{p_end}
{synopt:{cmd:e(estimand)}}{cmd:average} if any row reports an average effect, and else {cmd:constant}{p_end}
{synopt:{cmd:e(rule_text)}}the sentences of {opt rule()}{p_end}
{synopt:{cmd:e(depvar)}, {cmd:e(armvar)}}names of the reward and the arm{p_end}
{synopt:{cmd:e(batchvar)}, {cmd:e(clustvar)}}names of the batch and the cluster{p_end}
{synopt:{cmd:e(outcomes)}, {cmd:e(covariates)}}names of the outcomes, if there are several, and of the covariates{p_end}
{synopt:{cmd:e(takeupvar)}}name of the take-up{p_end}
{synopt:{cmd:e(wtype)}, {cmd:e(wexp)}}weight type and expression{p_end}
{synopt:{cmd:e(variance)}, {cmd:e(mcompare)}}as used{p_end}
{synopt:{cmd:e(methods)}, {cmd:e(design)}}the tests that are stored by name, and the design in words{p_end}
{synopt:{cmd:e(labels)}, {cmd:e(notes)}}the arms' labels and the report's notes, as JSON lists{p_end}

{p2col 5 28 32 2: Matrices}{p_end}
{synopt:{cmd:e(table)}}a row per outcome and contrast: estimate, standard error, p, adjusted p, lower and upper limits{p_end}
{synopt:{cmd:e(b)}, {cmd:e(V)}}the same estimates and their covariance, without those that have no test{p_end}
{synopt:{cmd:e(trend)}}the same rows: the p-value of a constant effect, and 1 where the average is reported{p_end}
{synopt:{cmd:e(rule_value)}}as {cmd:e(table)}: a rule's gain over the reference, and over the best single arm{p_end}
{synopt:{cmd:e(means)}}a row per arm: its adjusted mean, and the limits{p_end}
{synopt:{cmd:e(prob_best)}}each arm's probability of being best{p_end}
{synopt:{cmd:e(may_be_best)}}1 for each arm that cannot be ruled out as the best{p_end}
{synopt:{cmd:e(winner)}}with three arms or more: the leader's position from 0, its corrected difference from the reference, and the limits{p_end}
{synopt:{cmd:e(missing)}}each arm's missing rewards, and their share{p_end}
{synopt:{cmd:e(bounds)}}each arm against the reference: Lee's two bounds, and the limits of the interval{p_end}
{synopt:{cmd:e(takeup)}, {cmd:e(first_stage)}}the effects of take-up, and those on it, in the layout of {cmd:e(table)}{p_end}
{synopt:{cmd:e(takeup_gap)}}the range that an unbounded interval leaves out, if any{p_end}
{synopt:{cmd:e(balance)}}a row per covariate: units, mean, standard deviation, p, each arm's difference, and their standard errors{p_end}
{synopt:{cmd:e(targeting)}}for a targeted design: the gain from targeting, and the limits{p_end}
{synopt:{cmd:e(best_by_stratum)}}and the position of each stratum's best arm{p_end}
{synopt:{cmd:e(arm_table)}}a row per arm: code, units, share, unadjusted mean, probability of being best{p_end}
{synopt:{cmd:e(ols)}, {cmd:e(bols)}, {cmd:e(aipw)}}each arm against the reference: estimate, standard error, z, p, limits, adjusted p{p_end}
{synopt:{cmd:e(res)}}the same rows: 1 OLS, 2 BOLS, 3 z, 4 p, 5-6 BOLS limits, 7-8 units in the arm and the reference,
9 BOLS standard error, 10 the arm's position, 11-12 OLS limits{p_end}
{synopt:{cmd:e(batch_ols_coefficients)}}each batch's differences from the reference{p_end}
{synopt:{cmd:e(batched_ols_weights)}}their weights in BOLS{p_end}
{synopt:{cmd:e(reward_evaluation)}}mean and total reward: of the best arm alone, as observed, and of an equal split{p_end}

{p2col 5 28 32 2: Functions}{p_end}
{synopt:{cmd:e(sample)}}marks the rows used{p_end}
