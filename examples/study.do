// A whole study: plan it, register it, run it, analyse it, and write the report.
// Which of three reminders brings most patients to their appointment? The outcomes are simulated.
version 16
clear
set seed 2027

// 1. Plan. A letter brings 20%, a text message perhaps 22%, and we hope for 30% from a call.
// Search for the design of 6 weekly batches that shows the call's effect with the fewest patients.
bbandits_power 0.20 0.22 0.30, target(adjusted) optimize(units) batch(6) n(1000)

// We take Thompson sampling with a fixed control and a boundary, and solve for the batches' size.
// study.toml holds the design and the analysis from here on, and plan.html is the text to register.
bbandits_plan 0.20 0.22 0.30, thompson clipping(0.1) control(0.35) efficacy(obfleming) batch(6) ///
    target(adjusted) power(0.99) n(2000) title(Reminders) labels(Letter "Text message" Call)    ///
    id(id) strata(clinic) covariates(age) saving(study.toml, replace) report(plan.html, replace)
local patients = 6 * e(size)

// 2. Enrol, and assign the first batch within each clinic. The workbook is for the field team.
set obs `patients'
generate id = "P" + string(_n)
generate clinic = runiformint(1, 4)
generate age = runiformint(20, 80)
bbandits_initialize, plan(study.toml) excel(field, replace)
save trial, replace

// 3. Run until the boundary is crossed. In the field, each turn of this loop is a week, and
// outcomes(field) takes in what the team has typed.
local stopped 0
forvalues week = 1/6 {
    if !`stopped' {
        replace reward = runiform() < cond(chosen_arm == 3, 0.30, 0.18 + 0.02 * chosen_arm) ///
            + (age - 50) / 200 if batch == `week'
        bbandits_update reward chosen_arm batch, plan(study.toml) excel(field, replace)
        local stopped = e(stopped)
        save trial, replace
    }
}
bbandits_update reward chosen_arm batch, verify

// 4. Analyse as planned. report.html has the methods, the results and any deviation from the plan.
bbandits reward chosen_arm batch, plan(study.toml) report(report.html, replace) saving(results.tex, replace)
graph display Estimates
graph export results.pdf, replace
