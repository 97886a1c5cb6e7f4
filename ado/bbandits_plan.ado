*! version 3.0.0  02jan2027
program bbandits_plan, eclass
    version 16
    if !`:length local 1' {
        _bbandits_replay bbandits_plan
        exit
    }
    local cmdline : copy local 0
    // The options of bbandits_power, then those of bbandits, whose variables need not exist yet.
    syntax [anything(name=means)] [,                                                 ///
        Batch(string) Size(string) Greedy epsilon Thompson POLicy(string)            ///
        Eps(string) Clipping(string) Decay(string) EXploration_phase(string)         ///
        temperature(string) bonus(string) prior(string) CONtrol(string)              ///
        sae mix(string) minimize sizes(string) strata(string) clusters(string)       ///
        efficacy(string) superiority(string) inferiority(string)                     ///
        equivalence(string) futility(string) targeted                                ///
        stationary mcompare(string) factors(string) target(string)                   ///
        calibrate optimize(string)                                                   ///
        ASsignment(string) DISTribution(string) STAndard_deviations(string)          ///
        DRift(string) DELay(string) ATtrition(string) pilot(varlist min=1 max=2)     ///
        MISSing(string asis) SUCCess(string asis) ID(name)                           ///
        POWer(string) mde N(string) Reference_arm(string) Arm(string) method(string) ///
        Test_value(string) variance(string) Level(string) seed(string)               ///
        r2(string) slopes(string) takeup(string) learn_from(string)                  ///
        correlation(string) threads(string)                                          ///
        cluster(name) base(string) pairwise contrast(string) interactions over(name) ///
        batch_weights(string) anytime rerandomize(string) aipw covariates(string)    ///
        OTHER_outcomes(string) index reverse(string) cluster_weights(string)         ///
        bounds balance(string) moderators(string)                                    ///
        estimand(string) rule(string) depth(string) evaluate(string)                 ///
        LABels(string asis) OUTcome(string) TItle(string)                            ///
        plan(string asis) SAVing(string asis) report(string asis) ]
    _bbandits_load 3.0.0
    if `"`seed'`plan'"' == "" local seed = runiformint(0, 2147483647)

    tempname results
    python: import bbandits.stata; bbandits.stata.run("plan")
    if `rc' exit `rc'
    _bbandits_post `results', matrices(`matrices')
end
