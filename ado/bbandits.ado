*! version 3.0.0  02jan2027
program bbandits, eclass byable(recall)
    version 16
    if replay() {
        if _by() error 190
        if "`e(cmd)'" != "bbandits" error 301
        syntax [, Level(string)]
        _bbandits_load 3.0.0
        python: import bbandits.stata; bbandits.stata.run("replay")
        if "`replay_level'" == "" exit `rc'
        // Another level needs the earlier command line to be run again.
        local 0 : copy local earlier
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: their types, defaults and checks are in Python.
    syntax anything(name=variables id="varlist") [if] [in] [fweight/] [,             ///
        trials(varname numeric) cluster(varname) vce(string) strata(varlist)         ///
        MISSing(string asis) SUCCess(string asis) id(name)                           ///
        PROBabilities(varlist numeric) Reference_arm(string) base(string) pairwise   ///
        contrast(string) factors(varlist) interactions over(varname)                 ///
        method(string) Test_value(string) Level(string) mcompare(string)             ///
        variance(string) batch_weights(string) anytime final stationary              ///
        rerandomize(string) seed(string) threads(string)                             ///
        aipw covariates(string) minimize maximize cluster_weights(string) DETail     ///
        OTHER_outcomes(varlist) index reverse(varlist) learn_from(varname)           ///
        takeup(varname) bounds balance(string)                                       ///
        estimand(string) rule(string) depth(string) GENerate(name) evaluate(varname) ///
        Greedy epsilon Thompson POLicy(string) Eps(string) Clipping(string)          ///
        Decay(string) EXploration_phase(string) temperature(string) bonus(string)    ///
        prior(string) CONtrol(string) ASsignment(string) DISTribution(string)        ///
        DELay(string) sae mix(string) targeted                                       ///
        efficacy(string) superiority(string) inferiority(string)                     ///
        equivalence(string) futility(string) looks(string) log(string asis)          ///
        Plot_thompson STacked plot_batches(string) NO_plot NOGRAPH                   ///
        histoptions(string asis) twoptions_thompson(string asis)                     ///
        twoptions_estimates(string asis) twoptions_means(string asis)                ///
        twoptions_probbest(string asis) twoptions_anytime(string asis)               ///
        twoptions_ols(string asis) twoptions_bols(string asis)                       ///
        twoptions_effectbybatch(string asis) twoptions_rule(string asis)             ///
        twoptions_sharebybatch(string asis)                                          ///
        twoptions_stackedsharebybatch(string asis)                                   ///
        twoptions_cumsharesbyybatch(string asis) saving(string asis) frame(string)   ///
        plan(string asis) without(string) report(string asis) ]
    _bbandits_load 3.0.0
    if `"`rerandomize'"' != "" & `"`seed'`replay_level'"' == "" local seed = runiformint(0, 2147483647)
    if _by() local by_group = _byindex()

    // Rows with a missing value go to Python too: it counts them, and the design assigned them.
    marksample touse, novarlist
    if "`weight'" != "" {
        tempvar fweight
        quietly generate double `fweight' = `exp' if `touse'
    }
    tempname results
    python: import bbandits.stata; bbandits.stata.run("analyze")
    if `rc' | "`replay_level'" != "" exit `rc'
    _bbandits_post `results', matrices(`matrices') `coefficients' esample(`touse')
    if "`weight'" != "" {
        ereturn local wtype "`weight'"
        ereturn local wexp `"= `exp'"'
    }
end
