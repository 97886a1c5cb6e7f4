{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits_race" "help bbandits_race"}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{viewerjumpto "Description" "bbandits_fit##description"}{...}
{viewerjumpto "Quick start" "bbandits_fit##quick"}{...}
{viewerjumpto "Syntax" "bbandits_fit##syntax"}{...}
{viewerjumpto "Options" "bbandits_fit##options"}{...}
{viewerjumpto "Remarks" "bbandits_fit##remarks"}{...}
{viewerjumpto "Examples" "bbandits_fit##examples"}{...}
{viewerjumpto "Stored results" "bbandits_fit##results"}{...}
{title:Title}

{phang}
{bf:bbandits_fit} {hline 2} Fit the delta-rule model to people's choices


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_fit} estimates how each participant in a bandit task learns and chooses, from data with
one row for each trial. It prints a summary over people, graphs the estimates and the learning curve,
and can save each person's estimates with their confidence intervals. It also simulates choices, so
that you can check whether a design will recover the parameters.

{pstd}
In the model, a person holds a value Q for each stimulus. After a choice, the value of the chosen
stimulus moves by alpha x (reward - Q), where alpha is the learning rate. By default the choice
follows a multinomial logit in the values, with the coefficient beta.


{marker quick}{...}
{title:Quick start}

{pstd}Fit each subject's choices, and put the estimates in the frame {cmd:people}{p_end}
{phang2}{cmd:bbandits_fit key points, id(subject) trial(trial) frame(people)}{p_end}

{pstd}As above, where 99 marks a missed trial and each session starts afresh{p_end}
{phang2}{cmd:bbandits_fit key points, id(subject) trial(trial) missed(99) block(session) frame(people)}{p_end}

{pstd}See how well 60 trials with two arms would recover the parameters{p_end}
{phang2}{cmd:bbandits_fit, recover trials(60) means(.7 .3)}{p_end}


{marker syntax}{...}
{title:Syntax}

{pstd}Fit the model, or evaluate given parameters{p_end}

{p 8 17 2}
{cmd:bbandits_fit} {it:choice} {it:reward} {ifin}{cmd:,} {opt id(varname)} [{it:options}]

{pstd}Simulate, or test recovery, on your schedule of trials{p_end}

{p 8 17 2}
{cmd:bbandits_fit} [{it:choice} {it:reward}] {ifin}{cmd:,} {opt id(varname)}
{opt sim:ulate}|{opt rec:over} {opt payoffs(varlist)}|{opt means(numlist)} [{it:options}]

{pstd}Simulate, or test recovery, on a generated schedule{p_end}

{p 8 17 2}
{cmd:bbandits_fit,} {opt sim:ulate}|{opt rec:over} [{it:options}]

{synoptset 28 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Data}
{synopt:{opt id(varname)}}variable that identifies the person; required with data{p_end}
{synopt:{opt trial(varname)}}variable that orders the trials; default is the order of the rows{p_end}
{synopt:{opt block(varname)}}start learning afresh whenever this variable changes{p_end}
{synopt:{opt offered(varlist)}}stimuli on offer; default is every arm in every trial{p_end}
{synopt:{opt missed(values)}}choices that mean a missed trial{p_end}
{synopt:{opt arms(#)}}number of arms, if nobody chose some of them{p_end}

{syntab:Model}
{synopt:{opt rule(name)}}choice rule; {cmd:softmax}, the default, or {cmd:greedy}{p_end}
{synopt:{opt initial(#)}}value that every stimulus starts with; default depends on the rewards{p_end}
{synopt:{opt beta_max(#)}}upper bound of beta; default is 10 for rewards of 0 or 1{p_end}
{synopt:{opt prior(normals)}}normal priors; default is maximum likelihood{p_end}
{synopt:{opt at(values)}}use these parameters in place of a fit{p_end}

{syntab:Simulation}
{synopt:{opt sim:ulate}}simulate choices from the model{p_end}
{synopt:{opt rec:over}}simulate, fit, and compare the estimates with the truth{p_end}
{synopt:{opt pop:ulation(normals)}}distributions of the simulated people's parameters{p_end}
{synopt:{opt payoffs(varlist)}}variables that hold what each position, or each arm, would pay{p_end}
{synopt:{opt means(numlist)}}mean reward of each stimulus; default for a generated schedule is .8 .6 .4 .2{p_end}
{synopt:{opt noise(#)}}normal rewards with this standard deviation; default is rewards of 0 or 1{p_end}
{synopt:{opt people(#)}}number of people in a generated schedule; default is 100{p_end}
{synopt:{opt trials(#)}}number of trials for each person; default is 100{p_end}
{synopt:{opt offer(#)}}number of stimuli on offer in a generated trial; default is all{p_end}
{synopt:{opt seed(#)}}random-number seed; default is drawn from Stata's generator{p_end}

{syntab:Reporting}
{synopt:{opt l:evel(#)}}confidence level; default is {cmd:c(level)}{p_end}
{synopt:{opt frame(name[, replace])}}put the table in a frame{p_end}
{synopt:{opt saving(file[, replace])}}save the table as .dta, .csv, .xlsx, .parquet or .tex{p_end}
{synopt:{opt by_trial}}give the table one row for each trial, not for each person{p_end}
{synopt:{opt clear}}let a generated simulation replace unsaved data{p_end}
{synopt:{opt nograph}}draw no graphs{p_end}
{synopt:{opt tw:options(options)}}{help twoway_options} for the graphs{p_end}
{synopt:{opt threads(#)}}number of cores to use; default is all{p_end}
{synoptline}
{p2colreset}{...}


{marker options}{...}
{title:Options}

{dlgtab:Data}

{phang}
{opt id(varname)} identifies the person. People may have different numbers of trials.

{phang}
{opt trial(varname)} puts each person's trials in order. Without it, the rows are taken to be in
order of time, and that order is checked against any variable with a name such as {cmd:trial},
{cmd:round}, {cmd:period} or {cmd:timestamp}. Rows that run from newest to oldest are reversed, and
any other disorder is an error.

{phang}
{opt block(varname)} identifies blocks or sessions in which learning starts afresh. Each time that
{it:varname} changes, all the values return to {opt initial()}. Trial numbers may start again in
each block.

{phang}
{opt offered(varlist)} is for tasks that show only some of the stimuli in a trial. Name one variable
for each position, such as left and right. It holds the stimulus shown there, or is missing if none
was. {it:choice} is then the position that was chosen, counted from 0. Without this option,
{it:choice} is the arm, and its distinct values are the arms.

{phang}
{opt missed(values)} lists the values or value labels of {it:choice} that mean a missed trial, as in
{cmd:missed(99 "no click")}. A missed trial adds nothing to the likelihood and changes no value. You
need not list missing values or the usual words, such as None, NA, null, missed and timeout. If one
of the arms looks like a code for a missed trial, the command asks you to settle it with
{opt missed()} or {opt arms()}.

{phang}
{opt arms(#)} states the number of arms, coded from 0 or from 1. Any other choice is then an error.

{dlgtab:Model}

{phang}
{opt rule(name)} sets the choice rule. Under {cmd:softmax}, the probability of a stimulus is
proportional to exp(beta x Q). Under {cmd:greedy}, the person chooses at random with probability eps,
and otherwise takes the highest value on offer.

{phang}
{opt initial(#)} is the value that every stimulus starts with, and {opt beta_max(#)} is the upper
bound of beta. For rewards of 0 or 1, the defaults are 1 over the number of stimuli and 10. For other
rewards they are rescaled, with the 10th and 90th percentiles of the rewards in the parts of 0 and 1.
Alpha is thus the same whether you record dollars or cents. The report shows both numbers.

{phang}
{opt prior(normals)} replaces maximum likelihood with the mode of the posterior. Give a mean and a
standard deviation for each parameter in order, as in {cmd:prior(.5 .25 5 2.5)}, or for some
parameters by name, as in {cmd:prior(beta(5 2.5))}. Each normal distribution is truncated to its
parameter's bounds.

{phang}
{opt at(values)} evaluates the likelihood at parameters that you give, in place of a fit. Each is a
number or a variable that is constant within a person, as in {cmd:at(.3 5)} or
{cmd:at(alpha=myalpha beta=5)}.

{dlgtab:Simulation}

{phang}
{opt simulate} draws choices from the model. {opt recover} draws them, fits them, and compares the
estimates with the truth. Both take each person's parameters from {opt at()} if you give it, or else
from a fit to {it:choice} and {it:reward}, or else from {opt population()}.

{phang}
{opt population(normals)} gives the distributions from which the parameters are drawn, and is
written like {opt prior()}. A parameter that it does not name is drawn from its prior, or else evenly
between its bounds.

{phang}
{opt payoffs(varlist)} says what every stimulus on offer would have paid. The variables follow the
order of {opt offered()}, or of the arms.

{phang}
{opt means(numlist)} draws the payoffs instead, and gives the mean reward of each stimulus in sorted
order. The rewards are 0 or 1 unless you add {opt noise(#)}, which makes them normal.

{phang}
{opt people(#)}, {opt trials(#)} and {opt offer(#)} describe the schedule that is generated when you
do not specify {opt id()}. The stimuli on offer are drawn at random for each trial.

{dlgtab:Reporting}

{phang}
{opt frame()} and {opt saving()} say where the table goes. Your data are left alone, except that
{opt simulate} on a generated schedule replaces them when you give neither option.

{phang}
{opt by_trial} gives the table one row for each trial. It holds the values on offer,
{cmd:value_chosen}, {cmd:prediction_error}, {cmd:p_choice} (the probability of the observed choice)
and {cmd:source_row}.


{marker remarks}{...}
{title:Remarks}

{pstd}
The table of a fit has one row for each person. It holds {cmd:alpha} and {cmd:beta} (or {cmd:eps}),
each with the suffixes {cmd:_se}, {cmd:_lower}, {cmd:_upper}, {cmd:_bound} and {cmd:_identified}. It
also holds {cmd:ll}, {cmd:n_choices}, {cmd:objective}, {cmd:aic}, {cmd:bic}, {cmd:converged} and
{cmd:note}, which says why a parameter is not identified.

{pstd}
The confidence intervals come from the profile likelihood, and so hold their level in short sessions.
Report them, and not the estimate plus or minus two standard errors. An estimate that is on a bound or
unidentified has an interval but no standard error, as does alpha under the greedy rule.

{pstd}
Where {it:reward} is missing, the choice counts in the likelihood but the person learns nothing.

{pstd}
The page docs/fit.md in the package's repository gives the methods and formulas, and shows how to
write a model of your own in Python.


{marker examples}{...}
{title:Examples}

{pstd}Simulate 50 people who see two of four stimuli in each trial{p_end}
{phang2}. {stata "bbandits_fit, simulate people(50) trials(72) offer(2) population(.5 .25 5 2.5) seed(1)"}{p_end}

{pstd}Fit them, by maximum likelihood and with priors{p_end}
{phang2}. {stata "bbandits_fit choice reward, id(id) trial(trial) offered(offered0 offered1) frame(people)"}{p_end}
{phang2}. {stata "frame people: list id alpha alpha_lower alpha_upper in 1/5"}{p_end}
{phang2}. {stata "bbandits_fit choice reward, id(id) trial(trial) offered(offered0 offered1) prior(.5 .25 5 2.5)"}{p_end}

{pstd}Fit the greedy rule, to compare its AIC{p_end}
{phang2}. {stata "bbandits_fit choice reward, id(id) trial(trial) offered(offered0 offered1) rule(greedy) nograph"}{p_end}

{pstd}Compute the prediction errors at given parameters{p_end}
{phang2}. {stata "bbandits_fit choice reward, id(id) trial(trial) offered(offered0 offered1) at(.3 5) by_trial frame(steps)"}{p_end}

{pstd}Check that the fitted parameters can be recovered on this schedule, and with 200 trials{p_end}
{phang2}. {stata "bbandits_fit choice reward, id(id) trial(trial) offered(offered0 offered1) payoffs(payoff0 payoff1) recover"}{p_end}
{phang2}. {stata "bbandits_fit, recover trials(200) offer(2) population(.5 .25 5 2.5)"}{p_end}


{marker results}{...}
{title:Stored results}

{pstd}
{cmd:bbandits_fit} stores the following in {cmd:e()}. After {opt recover}, those of a fit describe
the fit to the simulated choices.

{synoptset 20 tabbed}{...}
{p2col 5 20 24 2: Scalars}{p_end}
{synopt:{cmd:e(N)}}number of choices{p_end}
{synopt:{cmd:e(N_people)}}number of people{p_end}
{synopt:{cmd:e(stimuli)}}number of stimuli or arms{p_end}
{synopt:{cmd:e(initial)}}initial value{p_end}
{synopt:{cmd:e(beta_max)}}upper bound of beta (softmax){p_end}
{synopt:{cmd:e(level)}}confidence level (a fit){p_end}
{synopt:{cmd:e(ll)}}log-likelihood, summed over people (a fit, or {opt at()}){p_end}
{synopt:{cmd:e(aic)}, {cmd:e(bic)}}information criteria, summed over people (a fit){p_end}
{synopt:{cmd:e(N_bound)}}number of people with an estimate on a bound (a fit){p_end}
{synopt:{cmd:e(N_unidentified)}}number of people with an unidentified parameter (a fit){p_end}
{synopt:{cmd:e(N_unconverged)}}number of people whose search did not converge (a fit){p_end}
{synopt:{cmd:e(seed)}}the seed ({cmd:simulate}, {cmd:recover}){p_end}

{p2col 5 20 24 2: Macros}{p_end}
{synopt:{cmd:e(cmd)}}{cmd:bbandits_fit}{p_end}
{synopt:{cmd:e(cmdline)}}the command as typed{p_end}
{synopt:{cmd:e(version)}}the package's version{p_end}
{synopt:{cmd:e(model)}}the model's title{p_end}
{synopt:{cmd:e(parameters)}}the parameters' names{p_end}
{synopt:{cmd:e(method)}}maximum likelihood, or maximum a posteriori (a fit){p_end}

{p2col 5 20 24 2: Matrices}{p_end}
{synopt:{cmd:e(summary)}}the printed summary, a row per parameter (a fit){p_end}
{synopt:{cmd:e(recovery)}}correlation, bias, RMSE, coverage of the intervals, and the numbers of people with a standard error and with an estimate ({cmd:recover}){p_end}

{p2col 5 20 24 2: Functions}{p_end}
{synopt:{cmd:e(sample)}}marks the choices used (not after {cmd:simulate} or {cmd:recover}){p_end}
{p2colreset}{...}
