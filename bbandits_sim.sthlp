{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{vieweralsosee "bbandits_power" "help bbandits_power"}{...}
{vieweralsosee "bbandits_initialize" "help bbandits_initialize"}{...}
{vieweralsosee "bbandits_update" "help bbandits_update"}{...}
{vieweralsosee "bbandits_race" "help bbandits_race"}{...}
{vieweralsosee "bbandits_fit" "help bbandits_fit"}{...}
{viewerjumpto "Syntax" "bbandits_sim##syntax"}{...}
{viewerjumpto "Description" "bbandits_sim##description"}{...}
{viewerjumpto "Options" "bbandits_sim##options"}{...}
{viewerjumpto "Examples" "bbandits_sim##examples"}{...}
{viewerjumpto "Stored results" "bbandits_sim##results"}{...}
{title:Title}

{phang}
{bf:bbandits_sim} {hline 2} Simulate a batched bandit experiment, or a Monte Carlo study of OLS against batched OLS


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_sim} {it:means} [{cmd:,} {it:options}]

{pstd}
{it:means} is a {help numlist} with each arm's true mean. To simulate strata, give a row of means for each,
and separate the rows by a backslash. Arms and batches are numbered from 0.

{synoptset 32 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Design}
{synopt:{opt b:atch(#)}}number of batches; default 25{p_end}
{synopt:{opt s:ize(#)}}units in a batch; default 100{p_end}
{synopt:{opt as:signment(name)}}{cmd:balanced} (the default) or {cmd:independent}{p_end}
{synopt:{opt con:trol(#)}}fixed share for arm 0{p_end}
{synopt:{opt minimize}}a lower outcome is better{p_end}
{synopt:{opt sizes(numlist)}}each batch's size, in place of {cmd:batch()} and {cmd:size()}{p_end}

{syntab:Policy}
{synopt:{opt g:reedy}}epsilon-greedy; the default{p_end}
{synopt:{opt epsilon}}the same as {cmd:greedy}{p_end}
{synopt:{opt t:hompson}}Thompson sampling{p_end}
{synopt:{opt sae}}successive elimination{p_end}
{synopt:{opt pol:icy(name)}}{cmd:greedy}, {cmd:thompson}, {cmd:exploration}, {cmd:linear}, {cmd:softmax}, {cmd:ucb}, {cmd:sae} or {cmd:uniform}{p_end}
{synopt:{opt e:ps(#)}}exploring share of {cmd:greedy}; default 0.1{p_end}
{synopt:{opt c:lipping(#)}}floor on every arm's share; default 0.05{p_end}
{synopt:{opt d:ecay(#)}}multiply epsilon or the floor by this after each batch; default 1{p_end}
{synopt:{opt ex:ploration_phase(#)}}number of first batches that are split evenly; default 0{p_end}
{synopt:{opt mix(#)}}spread this share evenly, and let the policy divide the rest{p_end}
{synopt:{opt targeted}}give each stratum its own probabilities{p_end}
{synopt:{opt temperature(#)}}temperature of {cmd:softmax}; default 0.1{p_end}
{synopt:{opt bonus(#)}}weight of the bonus in {cmd:ucb}; default sqrt(2){p_end}
{synopt:{opt prior(# #)}}prior of {cmd:thompson} and {cmd:exploration}; default flat{p_end}
{synopt:{opt factors(numlist)}}{cmd:linear} shares across factors with so many levels each{p_end}

{syntab:Stopping rule}
{synopt:{opt efficacy(name)}}stop at the boundary {cmd:obfleming} or {cmd:pocock}; the default is {cmd:none}{p_end}
{synopt:{opt superiority(#)}}stop when an arm's probability of being best is above this{p_end}
{synopt:{opt inferiority(#)}}drop an arm when that probability is below this{p_end}
{synopt:{opt equivalence(margin probability)}}stop when the active arms probably lie within the margin{p_end}
{synopt:{opt futility(margin probability)}}drop an arm whose gain over the reference is probably below the margin{p_end}

{syntab:Outcomes}
{synopt:{opt dist:ribution(name)}}{cmd:normal}, {cmd:bernoulli}, {cmd:lognormal} or {cmd:poisson}{p_end}
{synopt:{opt sta:ndard_deviations(numlist)}}standard deviation, for all arms or for each; default 1{p_end}
{synopt:{opt strata(numlist)}}the strata's shares; by default they are equal{p_end}
{synopt:{opt clusters(size icc)}}assign whole clusters of this size and correlation{p_end}
{synopt:{opt dr:ift(#)}}rise in every mean from the first batch to the last{p_end}
{synopt:{opt del:ay(#)}}batches that pass before an outcome is known{p_end}
{synopt:{opt at:trition(#)}}share of outcomes that are never observed{p_end}
{synopt:{opt r2(#)}}share of the variance that covariates explain{p_end}
{synopt:{opt slopes(numlist \ ...)}}each arm's slope on each standard normal covariate{p_end}
{synopt:{opt takeup(numlist)}}share of each arm that takes it up{p_end}
{synopt:{opt learn_from(numlist)}}rates of an early outcome, from which the policy learns{p_end}
{synopt:{opt correlation(#)}}latent correlation of the early and the tested outcome; default 0{p_end}

{syntab:One run}
{synopt:{opt prob:abilities}}add each unit's probabilities, {cmd:p_arm0}, {cmd:p_arm1}, ...{p_end}
{synopt:{opt p:lot_thompson}}plot each arm's Beta posterior on the way and at the end{p_end}
{synopt:{opt st:acked}}the same, with a row for each arm{p_end}
{synopt:{opt plot_batches(numlist)}}the batches to plot; default up to 12, evenly spaced{p_end}

{syntab:Monte Carlo study}
{synopt:{opt m:onte_carlo}}repeat the experiment, and test each one{p_end}
{synopt:{opt n(#)}}replications; default 1,000{p_end}
{synopt:{opt a:rm(#)}}the arm that is tested; default 1{p_end}
{synopt:{opt r:eference_arm(#)}}the arm that it is compared with; default 0{p_end}
{synopt:{opt t:est_value(#)}}their difference under the null; default 0{p_end}
{synopt:{opt variance(name)}}{cmd:guarded} (the default) or {cmd:published}{p_end}
{synopt:{opt l:evel(#)}}confidence level; default {cmd:c(level)}{p_end}
{synopt:{opt threads(#)}}number of cores to use{p_end}

{syntab:Output}
{synopt:{opt seed(#)}}random-number seed; by default drawn from Stata's generator{p_end}
{synopt:{opt plan(filename)}}take the options from a study file; see {helpb bbandits_plan}{p_end}
{synopt:{opt nograph}}draw no graphs{p_end}
{synopt:{opt tw:options(twoway_options)}}options added to every graph{p_end}
{synopt:{opt twopts(twoway_options)}}the same{p_end}
{synopt:{opt frame(name[, replace])}}put the output in a frame, and leave the data alone{p_end}
{synopt:{opt clear}}replace data that have unsaved changes{p_end}
{synoptline}
{p 4 6 2}An option that has no effect in a call, such as {cmd:n()} without {cmd:monte_carlo}, is an error.{p_end}


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_sim} simulates an experiment that assigns its units in batches, and gives the arms that have done well
a larger share of the next batch. It replaces the data with a row for each unit, which holds
{cmd:chosen_arm}, {cmd:reward} and {cmd:batch}. You can analyse these data with {helpb bbandits}.

{pstd}
With {cmd:monte_carlo}, it repeats the experiment and tests one difference of means by OLS and by batched OLS (BOLS).
It prints each test's rejection rate, bias and coverage. The data are replaced by a row for each replication, which holds
{cmd:beta_test_statistic} (of OLS), {cmd:bols_test_statistic}, the estimates, the p-values and {cmd:regret}.
Regret is the expected outcome that is lost against giving every unit the best arm.
The graphs {cmd:OLS} and {cmd:BOLS} compare the statistics with the standard normal distribution.

{pstd}
To compare designs, or to solve for a sample size, see {helpb bbandits_power}.


{marker options}{...}
{title:Options}

{dlgtab:Design}

{phang}
{cmd:assignment(balanced)} gives each arm its share of the batch, rounded up or down at random.
{cmd:assignment(independent)} draws each unit's arm separately.

{phang}
{cmd:control()} gives arm 0 the same share of every batch. The policy divides the rest among the other arms.

{dlgtab:Policy}

{phang}
{cmd:policy()} names the rule that sets each batch's shares from the outcomes known so far.
{cmd:greedy} spreads the share {cmd:eps()} evenly, and gives the rest to the arm with the highest mean.
{cmd:thompson} gives each arm its posterior probability p of being best.
{cmd:exploration} gives shares in proportion to p(1 - p) (Kasy and Sautmann 2021), which with two arms is the equal split.
{cmd:softmax} gives shares in proportion to exp(mean/temperature).
{cmd:ucb} gives the batch to the arm with the highest value of mean + bonus x sqrt(ln(N)/n), where the arm has n of all N outcomes.
{cmd:sae} shares growing batches among the arms that are not clearly worse than the leader, and gives the last batch to the leader.
{cmd:uniform} gives every arm the same share.

{phang}
{cmd:policy(linear)} is Thompson sampling on one linear model.
With {cmd:factors()}, an arm's mean is the sum of its levels' effects and a departure of its own, whose size is learnt from the data.
The last factor changes fastest, and one more arm, the first, may be a control outside the factors.
With {cmd:r2()}, the policy and any stopping rule learn from the outcome less the covariates' part.
With {cmd:slopes()}, the covariates are moderators, and each unit gets probabilities of its own.
AIPW then takes the place of BOLS, also in the names of variables, graphs and stored results, and a stopping rule is refused.

{phang}
{cmd:clipping()} is the smallest share that any arm gets. Shares below it are raised to it, and the others are scaled down.
It does not apply to {cmd:greedy}, {cmd:sae} or {cmd:uniform}, and it may not exceed one over the number of arms.

{phang}
{cmd:prior()} holds the two parameters of a Beta distribution for outcomes of 0 and 1.
For other outcomes it holds the mean and standard deviation of a normal distribution.

{phang}
{cmd:targeted} lets the policy learn each stratum's best arm. It needs a row of means for each stratum.

{marker stopping}{...}
{dlgtab:Stopping rule}

{pstd}
There is a look after every batch, including the last, at the outcomes that are known by then.
The rules are applied in the order in which they are described here.

{phang}
{cmd:efficacy()} stops the experiment when BOLS finds that any arm differs from {cmd:reference_arm()} by more than a
group-sequential boundary allows. The level is divided among the arms. O'Brien and Fleming's boundary, {cmd:obfleming},
costs little power, and is the one to use if you will publish a p-value. Pocock's stops sooner when the effect is large.

{phang}
{cmd:inferiority()} drops every arm whose probability of being the best of the active arms is below the threshold.
A fixed control is never dropped, and neither is the reference under {cmd:efficacy()} or {cmd:futility()}.

{phang}
{cmd:superiority()} stops the experiment when an arm's probability of being the best of the active arms is above the threshold.
An arm that is left alone has a probability of 1. The threshold is not an error rate; {helpb bbandits_power} can calibrate it.

{phang}
{cmd:equivalence()} stops the experiment when all active arms lie within the margin of each other with more than this probability.
The margin is in the outcome's unit, so five percentage points are 0.05.

{phang}
{cmd:futility()} drops an arm when its gain over the reference is below the margin with more than this probability.
The experiment stops when only the reference is left.

{pstd}
The last four rules pool all batches, so drift misleads them. Under {cmd:targeted} they judge each arm by its average over the strata.
Under any rule that can stop the experiment, BOLS gives a repeated p-value, which allows for the looks.

{dlgtab:Outcomes}

{phang}
{cmd:distribution()} is {cmd:bernoulli} by default under {cmd:thompson} and {cmd:exploration}, and {cmd:normal} under the other policies.
Under {cmd:linear}, and under those two with {cmd:learn_from()}, the outcome is taken for a rate if every mean lies between 0 and 1.
With {cmd:slopes()}, the default is always {cmd:normal}.
Means and standard deviations are always those of the outcome itself, not of its logarithm.

{phang}
{cmd:clusters()} assigns whole clusters of this many people, whose outcomes have this intracluster correlation.
{cmd:size()} then counts clusters.

{phang}
{cmd:delay()} holds outcomes back from the policy and the stopping rule, but not from the analysis.
Outcomes that are lost to {cmd:attrition()} are missing for all three.

{phang}
{cmd:r2()} says that baseline covariates explain this share of the outcome's variance, or with {cmd:clusters()} of the variance of the
clusters' means. The tests adjust for them, and a single run has the covariate {cmd:x1}.

{phang}
{cmd:slopes()} has a row for each standard normal covariate, {cmd:x1}, {cmd:x2} and so on, with each arm's slope on it.
A backslash separates the rows. {cmd:standard_deviations()} is then that of the noise that the covariates leave,
and regret is measured against each unit's own best arm. It cannot be combined with {cmd:r2()} or {cmd:clusters()}.

{phang}
{cmd:takeup()} holds one share for all arms, or one for each. Those who do not take their arm up have the mean of {cmd:reference_arm()}.
{it:means} are those under full take-up, and the tests compare the arms as they were assigned. A single run has the variable {cmd:took_up}.

{phang}
{cmd:learn_from()} holds each arm's rate of an early outcome of 0 or 1, from which the policy learns. {it:means} belong to the later outcome,
which is tested. {cmd:correlation()} is that of the latent normal variables behind the two. A single run has the variable {cmd:early}.
It cannot be combined with a stopping rule or with {cmd:clusters()}.

{dlgtab:Study and output}

{phang}
{cmd:variance(guarded)} holds the test's level when outcomes are rare, skewed or drifting.
{cmd:variance(published)} takes each arm's sample variance, as the SSC package does, and rejects too often when outcomes are rare.
A replication in which a test is undefined, say because no outcome varies, counts as not rejecting.

{phang}
{cmd:plot_batches()} lists the batches before which the posteriors are plotted. The number of batches stands for the end.

{phang}
{cmd:seed()} and {helpb set seed} both make the results reproducible. {cmd:threads()} never changes them,
and a larger {cmd:n()} keeps the first replications as they were.

{phang}
{cmd:twoptions()} may hold {cmd:name()} and {cmd:saving()}. When there are two graphs, {cmd:_OLS} and {cmd:_BOLS} are added to those names.

{phang}
{cmd:clear} is not needed to replace simulated data that you have not edited.


{marker examples}{...}
{title:Examples}

{pstd}One experiment{p_end}
{phang2}. {stata "bbandits_sim 1 2"}{p_end}
{phang2}. {stata "bbandits_sim 1 1 2, batch(10) size(100) eps(0.2) epsilon"}{p_end}
{phang2}. {stata "bbandits_sim 0.1 0.15 0.2, batch(10) size(100) clipping(0.1) thompson"}{p_end}
{phang2}. {stata "matrix list e(probabilities)"}{p_end}

{pstd}How the posteriors move{p_end}
{phang2}. {stata "bbandits_sim 0.5 0.4 0.3, size(200) batch(10) clipping(0.1) thompson plot_thompson stacked"}{p_end}

{pstd}An experiment that drops poor arms, and stops when one arm is very probably the best{p_end}
{phang2}. {stata "bbandits_sim 0.2 0.22 0.32, thompson batch(10) size(200) superiority(0.99) inferiority(0.01)"}{p_end}

{pstd}A policy that shares across two factors, and its analysis{p_end}
{phang2}. {stata "bbandits_sim 0 0.1 0.2 0.3, policy(linear) factors(2 2) batch(5) size(200)"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, policy(linear) factors(A B)"}{p_end}

{pstd}OLS against BOLS under the null{p_end}
{phang2}. {stata "bbandits_sim 0.5 0.5, monte_carlo thompson clipping(0.1) n(1000)"}{p_end}
{phang2}. {stata `"bbandits_sim 1 1, monte_carlo n(500) eps(0.2) standard_deviations(1 2) tw(title("My Histogram Title"))"'}{p_end}

{pstd}The two variances of BOLS on a rare outcome{p_end}
{phang2}. {stata "bbandits_sim 0.02 0.02, monte_carlo thompson n(10000) variance(published) nograph"}{p_end}
{phang2}. {stata "bbandits_sim 0.02 0.02, monte_carlo thompson n(10000) nograph"}{p_end}

{pstd}Skewed outcomes that come late, with a fixed control group{p_end}
{phang2}. {stata "bbandits_sim 10 11 12, thompson distribution(lognormal) sta(15) delay(2) attrition(0.1) control(0.3)"}{p_end}


{marker results}{...}
{title:Stored results}

{synoptset 30 tabbed}{...}
{p2col 5 30 34 2: Always}{p_end}
{synopt:{cmd:e(N)}}units, or replications{p_end}
{synopt:{cmd:e(regret)}}expected reward lost against the best arm; in a study, its mean{p_end}
{synopt:{cmd:e(arms)}, {cmd:e(batches)}, {cmd:e(size)}}the design{p_end}
{synopt:{cmd:e(seed)}}the seed{p_end}
{synopt:{cmd:e(policy)}, {cmd:e(distribution)}}their names{p_end}
{synopt:{cmd:e(cmd)}, {cmd:e(cmdline)}}{cmd:bbandits_sim}, and the command as typed{p_end}
{synopt:{cmd:e(version)}}version of the package{p_end}
{synopt:{cmd:e(means)}}the true means, strata x arms{p_end}
{synopt:{cmd:e(decay_rate)}}each batch's epsilon or floor, batches x 1{p_end}

{p2col 5 30 34 2: One run: matrices, batches x arms}{p_end}
{synopt:{cmd:e(counts)}, {cmd:e(probabilities)}}units assigned, and their probabilities{p_end}
{synopt:{cmd:e(alpha)}, {cmd:e(beta)}}Beta posteriors before each batch, with {cmd:thompson} or {cmd:exploration}{p_end}
{synopt:{cmd:e(posterior_mean)}, {cmd:e(posterior_sd)}}the same for outcomes other than 0 and 1{p_end}

{p2col 5 30 34 2: One run with a stopping rule}{p_end}
{synopt:{cmd:e(stopped)}, {cmd:e(stop_reason)}}1 if the rule stopped the experiment, and the name of that rule{p_end}
{synopt:{cmd:e(batches_run)}}number of batches that were run{p_end}
{synopt:{cmd:e(dropped_after)}}number of batches after which each arm was dropped, 1 x arms{p_end}

{p2col 5 30 34 2: Monte Carlo study}{p_end}
{synopt:{cmd:e(reject_ols)}, {cmd:e(reject_bols)}}rejection rates{p_end}
{synopt:{cmd:e(bias_ols)}, {cmd:e(bias_bols)}}mean estimate less the true difference{p_end}
{synopt:{cmd:e(coverage_ols)}, {cmd:e(coverage_bols)}}shares of intervals that hold the true difference{p_end}
{synopt:{cmd:e(units)}}with a stopping rule, the mean number of units{p_end}
{synopt:{cmd:e(p_efficacy)}, ...}the share of replications that each rule stopped{p_end}
{synopt:{cmd:e(}{it:name}{cmd:_se)}}Monte Carlo error of each of these, and of {cmd:e(regret)}{p_end}
{synopt:{cmd:e(undefined_ols)}, {cmd:e(undefined_bols)}}replications without a test{p_end}
{synopt:{cmd:e(arm)}, {cmd:e(reference_arm)}}the arms compared{p_end}
{synopt:{cmd:e(test_value)}, {cmd:e(level)}, {cmd:e(variance)}}as used{p_end}

{pstd}
A matrix that this Stata cannot hold, such as one of over 800 rows in Stata/BE, is left out with a note.


{title:References}

{phang}
Kasy, M., and A. Sautmann. 2021. Adaptive treatment assignment in experiments for policy choice.
{it:Econometrica} 89: 113-132.

{phang}
Zhang, K. W., L. Janson, and S. A. Murphy. 2020. Inference for batched bandits.
{it:Advances in Neural Information Processing Systems} 33.
