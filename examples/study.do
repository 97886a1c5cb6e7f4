// A whole study: plan it, run it, analyse it, and export a table and a figure.
// Which of three reminders brings most patients to their appointment? The outcomes are simulated.
version 16
clear
set seed 2027

// 1. Plan. A letter brings 20%, a text message perhaps 22%, and we hope for 30% from a call.
// Search for the design of 6 weekly batches that shows the call's effect with the fewest patients.
bbandits_power 0.20 0.22 0.30, arm(2) target(adjusted) optimize(units) batch(6) n(1000)

// We take Thompson sampling with a fixed control and a boundary. How large must a batch be?
local design thompson clipping(0.1) control(0.35) efficacy(obfleming)
bbandits_power 0.20 0.22 0.30, arm(2) target(adjusted) `design' batch(6) power(0.99) n(2000)
local size = e(size)

// 2. Enrol, and assign the first batch within each clinic. The workbook is for the field team.
set obs `=6 * `size''
generate id = "P" + string(_n)
generate clinic = runiformint(1, 4)
bbandits_initialize, batches(6) labels(Letter "Text message" Call) id(id) strata(clinic) ///
    control(0.35) excel(field, replace)
save trial, replace

// 3. Run until the boundary is crossed. In the field, each turn of this loop is a week, and
// outcomes(field) takes in what the team has typed.
local stopped 0
forvalues week = 1/6 {
    if !`stopped' {
        replace reward = runiform() < cond(chosen_arm == 3, 0.30, 0.18 + 0.02 * chosen_arm) if batch == `week'
        bbandits_update reward chosen_arm batch, `design' excel(field, replace)
        local stopped = e(stopped)
        save trial, replace
    }
}
bbandits_update reward chosen_arm batch, verify

// 4. Analyse. The table holds the design, so the randomization test needs no options.
bbandits reward chosen_arm batch, saving(results.tex, replace)
graph display Estimates
graph export results.pdf, replace
