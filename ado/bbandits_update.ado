*! version 3.0.0  02jan2027
program bbandits_update, eclass
    version 16
    if !`:length local 1' {
        _bbandits_replay bbandits_update
        exit
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: an omitted one carries over from the last batch.
    syntax varlist(min=3 max=3) [,                                                   ///
        Thompson Greedy sae POLicy(string) Clipping(string) Epsilon(string)          ///
        Decay(string) temperature(string) bonus(string) prior(string)                ///
        CONtrol(string) DISTribution(string) minimize maximize mix(string) targeted  ///
        ACtive_arms(string) BAtch_sae(string) Seed(string) amend verify              ///
        untargeted add_arms(string) LABels(string asis) efficacy(string)             ///
        superiority(string) inferiority(string) equivalence(string) futility(string) ///
        MISSing(string asis) SUCCess(string asis)                                    ///
        factors(string) covariates(string) moderators(string)                        ///
        looks(string) REFerence_arm(string) Level(string)                            ///
        OUTcomes(string asis) sheet(string) EXcel(string asis) keep(varlist)         ///
        plan(string asis) ]
    _bbandits_load 3.0.0

    tempname results
    preserve
    python: import bbandits.stata; bbandits.stata.run("update")
    if `rc' exit `rc'
    restore, not
    _bbandits_post `results', matrices(`matrices')
end
