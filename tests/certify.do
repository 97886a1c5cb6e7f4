// Checks an installation of bbandits. It clears the data in memory.
//     do certify
// It stops at the first check that fails.
version 16
set varabbrev off
set seed 1

// bbandits_setup
bbandits_setup, check
assert r(ready)

// bbandits_sim
clear
bbandits_sim 1 2
assert _N == 2500 & e(N) == 2500 & c(changed) == 0
assert batch == floor((_n - 1) / 100)
count if batch == 0 & chosen_arm == 1
assert r(N) == 50

// With panels, these options must reach the whole graph.
bbandits_sim .1 .2, thompson batch(4) plot_thompson ///
    twoptions(title("Posteriors") subtitle("By batch") graphregion(color(white)) legend(position(3)))

// set seed decides the default seed.
set seed 7
bbandits_sim .1(.1).3, thompson batch(4) decay(0.5) probabilities stacked
local first = e(seed)
matrix rates = e(decay_rate)
assert abs(rates[4, 1] - 0.05 / 8) < 1e-15
assert abs(p_arm0 + p_arm1 + p_arm2 - 1) < 1e-12
set seed 7
bbandits_sim 1 2, attrition(0.5) frame(sim_rows)
assert e(seed) == `first' & _N == 400
frame sim_rows: count if missing(reward)
assert r(N) > 1000 & r(N) < 1500
frame drop sim_rows
matrix drop rates

// Errors change nothing, and unsaved data are safe.
capture bbandits_sim 1 2, eps(1.2)
assert _rc == 198 & _N == 400 & e(N) == 2500
generate mine = 1
capture bbandits_sim 1 2
assert _rc == 4 & mine == 1

bbandits_sim 0.02 0.02, monte_carlo thompson n(10000) seed(1) clear tw(title("Null"))
assert e(reject_bols) < 0.06 & e(reject_ols) > 0.14
count if bols_p < 0.05
assert abs(r(N) / 10000 - e(reject_bols)) < 1e-12

// A matrix too long for Stata/BE is left out, and the command still succeeds.
bbandits_sim 1 2, batch(900) size(2)
assert _N == 1800

// A large table arrives through a temporary file, and long work goes to worker processes.
bbandits_sim .3 .4 .5, monte_carlo thompson n(150000) seed(1) nograph threads(1)
local one_core = bols_p[150000]
bbandits_sim .3 .4 .5, monte_carlo thompson n(150000) seed(1) nograph threads(2)
assert _N == 150000 & bols_p[150000] == `one_core' & c(changed) == 0

// Typed alone, a command shows its report again.
bbandits_sim
assert _N == 150000 & "`e(cmd)'" == "bbandits_sim"

bbandits_sim 0 1, policy(linear) slopes(1 -1) batch(4) probabilities seed(1)
assert p_arm1 > .9 if batch == 3 & x1 < 0
assert p_arm1 < .1 if batch == 3 & x1 > 1
bbandits_sim 0 1, policy(uniform) batch(2) r2(.5) takeup(1 .5) learn_from(.2 .4) seed(1)
assert !missing(x1) & (early == 0 | early == 1)

// Rows of means, batches of their own sizes, and a rule that ends the run.
bbandits_sim .1 .3 \ .3 .1, thompson targeted sizes(200 100 100) seed(1)
matrix means = e(means)
assert _N == 400 & rowsof(means) == 2
bbandits_sim .1 .6, thompson batch(10) superiority(.99) seed(1)
assert e(stopped) & "`e(stop_reason)'" == "superiority" & _N == 100 * e(batches_run) & _N < 1000
clear

// bbandits
clear
set obs 8
generate arm = mod(ceil(_n / 2) - 1, 2)
generate wave = ceil(_n / 4)
generate y = _n
replace y = 4 in 3
replace y = 6 in 4
replace y = _n - 3 in 5/6
replace y = 5 in 7
replace y = 9 in 8
label define offer 0 "Control" 1 "50% {b}"
label values arm offer

bbandits y arm wave, variance(published)
matrix res = e(res)
assert abs(res[1, 1] - 4) < 1e-12
assert abs(res[1, 9] - 1.1547005) < 1e-7
lincom arm1
assert abs(r(estimate) - 4) < 1e-12
assert abs(r(se) - 1.1547005) < 1e-7
bbandits

// Options for the bars go to their plot, or to histogram where only it takes them.
bbandits y arm wave, histoptions(color(red)) twoptions_bols(msymbol(D) legend(off))
bbandits y arm wave, histoptions(addlabels gap(20))
graph display BOLS

replace y = .a in 1
bbandits y arm wave if wave == 1, nograph
count if e(sample)
assert r(N) == 3 & e(N) == 3 & e(N_missing) == 1
capture bbandits y arm wave, base(7)
assert _rc == 198 & e(N) == 3

// Without a test there is no e(b), and e(sample) is posted alone.
replace y = 1
bbandits y arm wave, nograph
count if e(sample)
assert r(N) == 8

bbandits_sim 0.2 0.2 0.7, thompson batch(5) seed(1) clear
bbandits reward chosen_arm batch, aipw rerandomize(99) thompson no_plot stacked
assert abs(e(p_rerandomize) - 0.01) < 1e-12
test arm1 arm2
assert r(df) == 2
bbandits reward chosen_arm batch, rerandomize(99) policy(uniform) nograph
assert missing(e(p_rerandomize))
bbandits

// With the design, the randomization test is reported, and posted.
bbandits reward chosen_arm batch, thompson nograph
matrix table = e(table)
matrix prob_best = e(prob_best)
assert "`e(method)'" == "randomization" & table[2, 3] < 0.01 & prob_best[3, 1] > 0.99
lincom arm2
assert abs(r(estimate) - table[2, 1]) < 1e-12
tempfile stem
bbandits reward chosen_arm batch, pairwise anytime no_plot saving("`stem'.tex")
matrix table = e(table)
assert rowsof(table) == 3
erase "`stem'.tex"

// One batch of counts, from a 2 x 2 factorial. Each main effect is an average of two differences.
clear
set obs 4
generate arm = _n
generate wave = 1
generate tone = _n > 2
generate length = mod(_n - 1, 2)
generate visitors = 100
generate sales = 10 + 20 * tone + 10 * length
bbandits sales arm wave, trials(visitors) factors(tone length) nograph
matrix table = e(table)
assert e(N) == 400 & abs(table[1, 1] - .2) < 1e-9 & abs(table[2, 1] - .1) < 1e-9
bbandits sales arm wave, trials(visitors) contrast(-1 0 0 1 \ 0 -1 1 0) nograph
matrix table = e(table)
assert abs(table[1, 1] - .3) < 1e-9 & abs(table[2, 1] - .1) < 1e-9
bbandits sales tone wave [fweight = visitors], over(length) nograph
assert e(N) == 400 & "`e(wtype)'" == "fweight"

clear
set obs 200
generate school = ceil(_n / 5)
bbandits_initialize, batches(2) cluster(school) seed(1)
replace reward = mod(school, 3) == 0 if batch == 1
bbandits_update reward chosen_arm batch, greedy eps(0.5)
replace reward = mod(school, 3) == 0
bbandits reward chosen_arm batch, aipw rerandomize(99) nograph
assert e(N) == 200 & e(N_clust) == 40 & e(p_rerandomize) <= 1
matrix drop res

// One batch in which arm 1 adds 2 for the half who take it up.
clear
set obs 800
generate arm = mod(_n, 2)
label define offer 0 "Control" 1 "Offer"
label values arm offer
generate region = _n > 400
generate town = cond(region, "York", "Leeds")
generate school = ceil(_n / 8) * 2 + arm
generate pair = ceil(_n / 2)
generate x = mod(pair, 5)
generate took = arm * mod(pair, 2)
generate y = x + 2 * took
generate cost = -y + mod(pair, 3)

bbandits y i.arm, nograph
matrix table = r(table)
assert abs(table[1, 1] - 1) < 1e-9 & e(batches) == 1
matrix p = e(p)
assert table[4, 1] == p[1, 1]
local se = table[2, 1]
bbandits, level(80)
assert r(level) == 80 & e(level) == c(level)
capture predict fitted
assert _rc == 321
bbandits y ib1.arm, vce(cluster school) nograph
matrix table = e(table)
assert abs(table[1, 1] + 1) < 1e-9 & e(N_clust) == 200
bysort region: bbandits y arm
assert e(sample) == region
graph display Estimates_1

bbandits y arm, covariates(i.x town) balance(x) nograph detail
matrix table = e(table)
assert abs(table[1, 1] - 1) < .02 & table[1, 2] < `se' & e(r2) > .5 & e(p_balance) > .9
bbandits y arm, other_outcomes(cost) index reverse(cost) nograph
matrix table = e(table)
assert rowsof(table) == 3 & abs(table[2, 1] + 1) < 1e-9 & table[3, 1] > 0
bbandits y arm, takeup(took) nograph
matrix table = e(takeup)
assert abs(table[1, 1] - 2) < 1e-6

// Lee's bounds trim a fifth of the control's values 0 to 4, which leaves a mean of 1.5 or 2.5.
generate seen = cond(arm, 10, x)
replace seen = -99 if arm & x == 0
capture bbandits seen arm, nograph
assert _rc == 459
bbandits seen arm, missing(-99) bounds nograph
matrix table = e(bounds)
assert abs(table[1, 1] - 7.5) < 1e-6 & abs(table[1, 2] - 8.5) < 1e-6
generate answer = 2 - took
bbandits answer arm, success(1) nograph
matrix table = e(table)
assert abs(table[1, 1] - .5) < 1e-9
clear

// bbandits_plan, and the commands that follow its file
bbandits_plan .2 .6, thompson batch(2) size(50) n(200) labels(Letter "Text message") seed(1) ///
    saving("`stem'.toml") report("`stem'.html")
erase "`stem'.html"
set obs 100
generate id = _n
bbandits_initialize, plan("`stem'.toml")
replace reward = mod(id, 5) < 2 * chosen_arm - 1 if batch == 1
bbandits_update reward chosen_arm batch, plan("`stem'.toml")
replace reward = mod(id, 5) < 2 * chosen_arm - 1
bbandits reward chosen_arm batch, plan("`stem'.toml") report("`stem'.html") nograph
assert e(deviations) == 0 & "`e(method)'" == "randomization"
bbandits reward chosen_arm batch, plan("`stem'.toml") method(bols) nograph
assert e(deviations) == 1
erase "`stem'.html"
erase "`stem'.toml"
clear

// bbandits_power
clear
bbandits_power 0 0.1, policy(uniform) seed(1)
// 1,250 units an arm: the textbook power is 0.705.
assert abs(e(power) - 0.705) < 4 * e(power_se)

bbandits_power 0.1 0.15, policy(thompson greedy) size(20 40) n(1000) graph frame(power_rows)
assert e(designs) == 6 & _N == 0
frame power_rows: assert policy == "uniform" in 5/6
frame drop power_rows

bbandits_power 0 0.1, policy(uniform) power(0.8) seed(1)
assert abs(e(size) - 126) < 8

// A boundary saves units, and a search ends in options that can be pasted.
bbandits_power 0 0.3, policy(uniform) batch(5) efficacy(obfleming) n(1000) seed(1) graph
matrix boundary = e(boundary)
assert e(units) < 400 & abs(boundary[1, 5] - 2.031) < 1e-3
bbandits_power 0.2 0.3, thompson batch(3) calibrate n(1000) seed(1)
assert e(superiority) > 0.975 & e(superiority) < 1
bbandits_power 0 0.3, optimize(units) policy(uniform) batch(3) n(500) seed(1)
bbandits_power 0 0.3, `e(design)' n(2000) seed(2)
assert abs(e(power) - 0.8) < 0.08

// Covariates that explain three quarters of the variance halve the standard error.
bbandits_power 0 0.05, policy(uniform) r2(.75) seed(1)
assert abs(e(power) - 0.705) < 4 * e(power_se)

bbandits_sim 1 1, distribution(poisson) policy(uniform) batch(2) seed(1)
tempfile table
bbandits_power 1 2, pilot(reward chosen_arm) batch(2) n(100) saving("`table'")
assert _N == 200
use "`table'"
assert _N == 2 & power > 0.9
clear

// bbandits_initialize and bbandits_update
clear
set obs 1000
generate id = _n
bbandits_initialize, batches(3) sae seed(1)
assert e(N_assigned) == 20
assert "$active_arms_macro" == "0 1"

clear
set obs 90
generate id = "s" + string(_n)
bbandits_initialize, batches(3) arms(3) id(id) seed(1)
assert batch == ceil(_n / 30)
assert missing(chosen_arm) == (batch > 1)

replace reward = chosen_arm == 1 if batch == 1
sort id
bbandits_update reward chosen_arm_numeric batch, greedy eps(0.3)
assert e(current_batch) == 1
assert c(changed) == 1
assert abs(p_arm0 - 0.8) < 1e-12 if batch == 2
count if batch == 2 & chosen_arm == 1
assert r(N) == 24

// The text columns must widen to hold what this update logs.
replace reward = 1 / 3 if batch == 2
bbandits_update reward chosen_arm batch, thompson distribution(normal)
assert !missing(chosen_arm)
bbandits_update reward chosen_arm batch, verify
capture bbandits_update reward chosen_arm batch
assert _rc == 198

replace chosen_arm = 4 - chosen_arm
capture bbandits_update reward chosen_arm batch, verify
assert _rc == 459

// The field sheet goes out and comes back. Then the arms change, and a rule stops the experiment.
clear
set obs 600
generate id = _n
generate region = mod(_n, 2)
tempfile sheet
bbandits_initialize, batches(3) id(id) strata(region) labels(none "text message") seed(1)
replace reward = chosen_arm == 2 if batch == 1
bbandits_update reward chosen_arm batch, verify excel("`sheet'.xlsx")
replace reward = .
bbandits_update reward chosen_arm batch, outcomes("`sheet'.xlsx") targeted add_arms(1) labels(call)
erase "`sheet'.xlsx"
assert reward == (chosen_arm == 2) if batch == 1
matrix probabilities = e(probabilities)
assert e(arms) == 3 & colsof(probabilities) == 2
replace reward = chosen_arm == 2 if batch == 2
bbandits_update reward chosen_arm batch, efficacy(pocock)
assert e(stopped) & missing(chosen_arm) == (batch == 3)
bbandits_update reward chosen_arm batch, verify
clear

// With moderators, each unit has probabilities of its own.
set obs 400
generate id = _n
generate old = mod(_n, 2)
bbandits_initialize, batches(2) id(id) seed(1)
replace reward = (chosen_arm == 2) == old if batch == 1
bbandits_update reward chosen_arm batch, policy(linear) moderators(i.old)
assert abs(p_arm1 - old) < .1 if batch == 2
bbandits_update reward chosen_arm batch, verify
clear

// bbandits_next
tempfile log
bbandits_next, greedy eps(0.2) arms(control "short video") log("`log'")
matrix percent = e(percent)
assert percent[1, 1] == 50
set obs 40
generate wave = 1
generate condition = cond(_n <= 20, "control", "short video")
generate donated = _n > 25
bbandits_next donated condition wave, log("`log'") export("`log'.csv")
erase "`log'.csv"
matrix table = e(ranges)
assert table[2, 1] == table[1, 2] + 1
matrix percent = e(percent)
assert percent[1, 1] == 10 & percent[2, 1] == 90
bbandits donated condition wave, log("`log'") nograph
matrix table = e(table)
assert "`e(method)'" == "randomization" & table[1, 3] < 0.01
clear

// bbandits_race
clear
bbandits_race greedy(eps(0) label("pure, greedy")), testbed(bernoulli) means(0.9 0.5) steps(40) runs(20000) seed(1) nograph
assert _N == 40
assert "`e(agent1)'" == "pure, greedy"
// Greedy locks on the worse arm with probability 5/14.
assert abs(1 - optimal - 5 / 14) < 4 * optimal_se if step == 40

// A list in a setting gives an agent for each value, and the parameter study.
bbandits_race ucb(bonus(0.5(0.5)1.5)) thompson, steps(50) runs(100) seed(1) twoptions(title("Race"))
assert e(agents) == 4
matrix summary = e(summary)
assert abs(regret - summary[4, 5]) < 1e-9 if agent == 4 & step == 50
matrix drop summary

capture bbandits_race gredy
assert _rc == 198
assert _N == 200 & e(agents) == 4

bbandits_race ucb, testbed(shuffle) steps(20) runs(1) size(5) nograph frame(race_curves)
assert _N == 200
frame race_curves: assert _N == 20 & missing(regret_se)
frame drop race_curves
clear

// bbandits_fit
clear
set obs 3
generate id = 1
generate choice = _n == 2
generate reward = 1 - choice
bbandits_fit choice reward, id(id) at(.5 2) nograph
assert abs(e(ll) + ln(2) + ln(1 + exp(.5)) + ln(1 + exp(-1))) < 1e-12
bbandits_fit choice reward, id(id) rule(greedy) at(alpha=.5 eps=.2) nograph
assert abs(e(ll) - ln(.5 * .1 * .9)) < 1e-12
capture bbandits_fit choice reward, id(id) trial(id)
assert _rc == 198
capture bbandits_fit, simulate
assert _rc == 4

// A missed trial adds nothing to the likelihood, and each block starts with equal values.
generate session = _n
replace choice = 99 in 3
bbandits_fit choice reward, id(id) missed(99) block(session) at(.5 2) nograph
assert e(N) == 2 & abs(e(ll) + 2 * ln(2)) < 1e-12

bbandits_fit, simulate people(20) trials(100) offer(2) at(.3 5) seed(1) clear
assert _N == 2000
assert reward == cond(choice, payoff1, payoff0)
bbandits_fit choice reward, id(id) offered(offered0 offered1) at(true_alpha true_beta) nograph
local at_truth = e(ll)
bbandits_fit choice reward, id(id) trial(trial) offered(offered0 offered1) frame(people, replace)
assert e(ll) > `at_truth'
frame people: assert _N == 20
frame people: assert missing(beta_se) if beta_bound
frame people: assert alpha_lower <= alpha & alpha <= alpha_upper if alpha_identified
frame drop people

replace choice = . in 1
bbandits_fit choice reward if id <= 2, id(id) offered(offered0 offered1) noise(1) means(1 2 3 4) ///
    recover prior(alpha(.5 .25) beta(5 2.5))
assert e(N) == 199
bbandits_fit choice reward if id <= 2, id(id) offered(offered0 offered1) by_trial frame(steps, replace)
count if e(sample)
assert r(N) == 199
frame steps: assert abs(prediction_error - (reward - value_chosen)) < 1e-12 if _n > 1
frame drop steps

replace choice = 2 in 2
capture bbandits_fit choice reward, id(id) offered(offered0 offered1)
assert _rc == 459
clear

matrix drop boundary means p percent prob_best probabilities table
display "bbandits passed every check."
