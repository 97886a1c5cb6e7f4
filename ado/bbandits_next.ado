*! version 3.0.0  02jan2027
program bbandits_next, eclass
    version 16
    if !`:length local 1' {
        _bbandits_replay bbandits_next
        exit
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: with log(), an omitted one carries over from the last batch.
    syntax [varlist(default=none max=3)] [if] [in] [,                                ///
        Thompson Greedy sae POLicy(string) Clipping(string) eps(string)              ///
        epsilon(string) Decay(string) EXploration_phase(string) temperature(string)  ///
        bonus(string) prior(string) CONtrol(string) mix(string) targeted untargeted  ///
        DISTribution(string) minimize maximize ASsignment(string)                    ///
        arms(string asis) ACtive_arms(string asis) strata(varlist)                   ///
        efficacy(string) superiority(string) inferiority(string)                     ///
        equivalence(string) futility(string) looks(string) REFerence_arm(string)     ///
        MISSing(string asis) SUCCess(string asis) ID(name)                           ///
        factors(string) covariates(string) sizes(string)                             ///
        Level(string) log(string asis) export(string asis) plan(string asis) amend ]
    _bbandits_load 3.0.0

    // People whose outcome is still missing go to Python too: the platform assigned them.
    if "`varlist'" != "" marksample touse, novarlist
    tempname results
    python: import bbandits.stata; bbandits.stata.run("next")
    if `rc' exit `rc'
    _bbandits_post `results', matrices(`matrices')
end
