{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits_sim" "help bbandits_sim"}{...}
{vieweralsosee "bbandits_fit" "help bbandits_fit"}{...}
{viewerjumpto "Description" "bbandits_race##description"}{...}
{viewerjumpto "Quick start" "bbandits_race##quick"}{...}
{viewerjumpto "Syntax" "bbandits_race##syntax"}{...}
{viewerjumpto "Agents" "bbandits_race##agents"}{...}
{viewerjumpto "Options" "bbandits_race##options"}{...}
{viewerjumpto "Examples" "bbandits_race##examples"}{...}
{viewerjumpto "Stored results" "bbandits_race##results"}{...}
{title:Title}

{phang}
{bf:bbandits_race} {hline 2} Race bandit agents on the textbook testbeds


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_race} compares bandit algorithms by simulation, as in chapter 2 of Sutton and Barto
(2018). Each algorithm, called an agent, pulls one arm at a time on the same randomly drawn problems.
The command prints a summary, draws the learning curves, and replaces the data with one row for each
agent and step.

{pstd}
In those data, {cmd:reward} is the mean reward over the runs, and {cmd:optimal} is the share of runs
that pulled the best arm. {cmd:regret} is the best true mean minus that of the arm pulled, summed over
the steps so far. Their standard errors are {cmd:reward_se}, {cmd:optimal_se} and {cmd:regret_se}.


{marker quick}{...}
{title:Quick start}

{pstd}Race three agents on the ten-armed Gaussian testbed{p_end}
{phang2}{cmd:bbandits_race greedy ucb thompson}{p_end}

{pstd}Compare three rates of exploration on rewards of 0 or 1{p_end}
{phang2}{cmd:bbandits_race greedy(eps(0 0.01 0.1)), testbed(bernoulli)}{p_end}


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_race} {it:agent} [{it:agent} ...] [{cmd:,} {it:options}]

{pstd}
An {it:agent} is {cmd:greedy}, {cmd:softmax}, {cmd:ucb}, {cmd:ucb2}, {cmd:gradient} or {cmd:thompson},
with any {help bbandits_race##agents:settings} in parentheses, as in {cmd:greedy(eps(0.1) step(0.1))}.

{synoptset 26 tabbed}{...}
{synopthdr}
{synoptline}
{syntab:Testbed}
{synopt:{opt testbed(name)}}{cmd:gaussian} (the default), {cmd:bernoulli}, {cmd:walk} or {cmd:shuffle}{p_end}
{synopt:{opt arms(#)}}number of arms; default is 10, or as many as {cmd:means()} has{p_end}
{synopt:{opt means(numlist)}}true means that every run starts with{p_end}
{synopt:{opt center(#)}}mean of the true means; default is 0{p_end}
{synopt:{opt spread(#)}}standard deviation of the true means; default is 1{p_end}
{synopt:{opt noise(#)}}standard deviation of a reward; default is 1{p_end}
{synopt:{opt walk(#)}}standard deviation of a mean's moves; default is 0.01{p_end}
{synopt:{opt shuffle_at(#)}}steps before the shuffle; default is half of them{p_end}

{syntab:Race}
{synopt:{opt steps(#)}}number of pulls in a run; default is 1,000, or 2,000 for {cmd:shuffle} and 5,000 for {cmd:walk}{p_end}
{synopt:{opt runs(#)}}number of runs, each on a fresh problem; default is 2,000{p_end}
{synopt:{opt size(#)}}number of pulls in a batch; default is 1{p_end}
{synopt:{opt seed(#)}}random-number seed; by default drawn from Stata's generator{p_end}
{synopt:{opt threads(#)}}number of cores to use; default is all{p_end}

{syntab:Reporting}
{synopt:{opt window(first last)}}steps of the summary's final columns; default is the last 100{p_end}
{synopt:{opt plot(names)}}any of {cmd:reward}, {cmd:optimal}, {cmd:regret}, {cmd:logregret} and {cmd:study}{p_end}
{synopt:{opt l:evel(#)}}confidence level of the bands; default is {cmd:c(level)}{p_end}
{synopt:{opt nograph}}draw no graphs{p_end}
{synopt:{opt tw:options(twoway_options)}}options added to every graph{p_end}
{synopt:{opt frame(name[, replace])}}put the curves in a frame, and leave the data alone{p_end}
{synopt:{opt clear}}replace data that have unsaved changes{p_end}
{synoptline}


{marker agents}{...}
{title:Agents}

{pstd}
Below, Q is the agent's estimate of an arm's mean, N is the number of pulls of that arm, and t is the
number of pulls of all arms. Ties are broken at random.

{phang}
{cmd:greedy} pulls an arm at random with probability {cmd:eps()}, which is 0.1 by default, and
otherwise pulls the arm with the highest Q. With {cmd:schedule(}{it:c}{cmd:)} in place of {cmd:eps()},
that probability is min(1, {it:c}/t). Q starts at {cmd:initial()}, which is 0 by default, and then is
the average of the arm's rewards. With {cmd:step(}{it:#}{cmd:)}, Q instead moves that share of the way
to each new reward.

{phang}
{cmd:softmax} pulls each arm with a probability proportional to exp(Q/temperature). The default is
{cmd:temperature(0.1)}. It takes {cmd:initial()} and {cmd:step()} as {cmd:greedy} does.

{phang}
{cmd:ucb}, also called {cmd:ucb1}, pulls each arm once, and then the arm with the highest
Q + bonus x sqrt(ln t / N). The default {cmd:bonus()} is sqrt(2).

{phang}
{cmd:ucb2} is similar, but keeps to an arm for epochs that grow by a factor of 1 + alpha (Auer,
Cesa-Bianchi, and Fischer 2002). The default is {cmd:alpha(0.5)}.

{phang}
{cmd:gradient} chooses by softmax over preferences that it learns at the rate {cmd:step()}, which is
0.1 by default. It compares each reward with the mean of the earlier ones, unless you add
{cmd:nobaseline}.

{phang}
{cmd:thompson} draws from each arm's posterior and pulls the arm with the highest draw. Where rewards
are 0 or 1, the posteriors are Beta distributions and the default is {cmd:prior(1 1)}. Elsewhere, or
with {cmd:distribution(normal)}, they are normal. {cmd:prior()} then takes a mean and a standard
deviation, 0 and 1 by default, and {cmd:sigma()} is the standard deviation that the agent assumes for a
reward, 1 by default.

{pstd}
An agent is told nothing about the testbed, so its defaults stay the same when you change the size of
the rewards. Every agent takes {cmd:label("}{it:text}{cmd:")}. One numeric setting of an agent may be a
{it:numlist}, as in {cmd:ucb(bonus(0.5 1 2))}, which gives an agent for each value. As in any
{it:numlist}, {cmd:1/4} means 1 2 3 4 and not a quarter.


{marker options}{...}
{title:Options}

{dlgtab:Testbed}

{phang}
{opt testbed(name)} chooses the kind of problem. An option that the testbed does not use is an error.

{phang2}
{cmd:gaussian} draws the true means from a normal distribution with mean {cmd:center()} and standard
deviation {cmd:spread()}. The rewards are normal with standard deviation {cmd:noise()}.

{phang2}
{cmd:bernoulli} draws the true means evenly between 0 and 1. The rewards are 0 or 1.

{phang2}
{cmd:walk} starts every mean at {cmd:center()}. After each pull, every mean takes a normal step with
standard deviation {cmd:walk()}. The rewards are normal, as for {cmd:gaussian}.

{phang2}
{cmd:shuffle} is like {cmd:bernoulli}, but permutes the means once, after step {cmd:shuffle_at()}.

{phang}
{opt means(numlist)} gives every run these true means in place of drawn ones. They still move on the
{cmd:walk} and {cmd:shuffle} testbeds.

{dlgtab:Race}

{phang}
{opt size(#)} makes the agents decide in batches of {it:#} pulls, and learn only between batches. Each
batch is split among the arms in proportion to the agent's probabilities, as in {helpb bbandits_sim},
and is pulled in random order.

{phang}
{opt seed(#)} gives the same race on the same computer. Another kind of processor may round
differently, and the results may then differ as they would under another seed.

{phang}
{opt threads(#)} never changes the result. A race of ten arms uses a second thread only above 4,000
runs.

{dlgtab:Reporting}

{phang}
{opt window(first last)} sets the steps that the starred columns of the summary cover.

{phang}
{opt plot(names)} chooses among the graphs {cmd:Reward}, {cmd:Optimal}, {cmd:Regret}, {cmd:LogRegret}
(regret against ln t) and {cmd:Study} (mean reward against a setting that is a list). By default all
are drawn.


{marker examples}{...}
{title:Examples}

{pstd}Compare a purely greedy agent with two that explore{p_end}
{phang2}. {stata "bbandits_race greedy(eps(0 0.01 0.1)), plot(reward optimal) seed(1)"}{p_end}
{phang2}. {stata "matrix list e(summary)"}{p_end}

{pstd}See whether an optimistic start can take the place of exploring{p_end}
{phang2}. {stata `"bbandits_race greedy(eps(0) initial(5) step(0.1) label("optimistic")) greedy(step(0.1)), plot(optimal)"'}{p_end}

{pstd}Plot the mean reward against each agent's setting{p_end}
{phang2}. {stata "bbandits_race ucb(bonus(0.25 1 4)) gradient(step(0.06 0.25 1)) thompson, runs(500) plot(study)"}{p_end}

{pstd}See how the agents recover in the 200 steps after a shuffle{p_end}
{phang2}. {stata "bbandits_race greedy greedy(step(0.1)) ucb, testbed(shuffle) runs(500) window(1001 1200) plot(reward)"}{p_end}

{pstd}Let the agents decide in batches of 100, with the same means in every run{p_end}
{phang2}. {stata "bbandits_race thompson ucb, testbed(bernoulli) means(0.4 0.5 0.6) size(100) nograph"}{p_end}


{marker results}{...}
{title:Stored results}

{synoptset 20 tabbed}{...}
{p2col 5 20 24 2: Scalars}{p_end}
{synopt:{cmd:e(N)}}number of rows in the curves{p_end}
{synopt:{cmd:e(agents)}}number of agents{p_end}
{synopt:{cmd:e(arms)}}number of arms{p_end}
{synopt:{cmd:e(steps)}}number of pulls in a run{p_end}
{synopt:{cmd:e(runs)}}number of runs{p_end}
{synopt:{cmd:e(size)}}number of pulls in a batch{p_end}
{synopt:{cmd:e(window_first)}}first step of the window{p_end}
{synopt:{cmd:e(window_last)}}last step of the window{p_end}
{synopt:{cmd:e(seed)}}the seed{p_end}

{p2col 5 20 24 2: Macros}{p_end}
{synopt:{cmd:e(cmd)}}{cmd:bbandits_race}{p_end}
{synopt:{cmd:e(cmdline)}}command as typed{p_end}
{synopt:{cmd:e(version)}}version of the package{p_end}
{synopt:{cmd:e(testbed)}}name of the testbed{p_end}
{synopt:{cmd:e(agent}{it:#}{cmd:)}}label of each agent, from 1{p_end}

{p2col 5 20 24 2: Matrices}{p_end}
{synopt:{cmd:e(summary)}}a row for each agent: {cmd:reward}, {cmd:optimal} and {cmd:regret} over all steps, then
{cmd:final_reward}, {cmd:final_optimal} and {cmd:final_regret} in the window, each followed by its {cmd:_se}{p_end}


{title:References}

{phang}
Auer, P., N. Cesa-Bianchi, and P. Fischer. 2002. Finite-time analysis of the multiarmed bandit problem.
{it:Machine Learning} 47: 235-256.

{phang}
Sutton, R. S., and A. G. Barto. 2018. {it:Reinforcement Learning: An Introduction}. 2nd ed. MIT Press.
