*! version 3.0.0  02jan2027
program bbandits_sim, eclass
    version 16
    if !`:length local 1' {
        _bbandits_replay bbandits_sim
        exit
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: their types, defaults and checks are in Python.
    syntax [anything(name=means)] [,                                                 ///
        Batch(string) Size(string) Greedy epsilon Thompson POLicy(string)            ///
        Eps(string) Clipping(string) Decay(string) EXploration_phase(string)         ///
        temperature(string) bonus(string) prior(string) CONtrol(string)              ///
        sae mix(string) minimize sizes(string) strata(string) clusters(string)       ///
        efficacy(string) superiority(string) inferiority(string)                     ///
        equivalence(string) futility(string) targeted                                ///
        ASsignment(string) DISTribution(string) STAndard_deviations(string)          ///
        DRift(string) DELay(string) ATtrition(string) PROBabilities                  ///
        r2(string) slopes(string) takeup(string) learn_from(string)                  ///
        correlation(string) factors(string)                                          ///
        Plot_thompson STacked plot_batches(string)                                   ///
        Monte_carlo N(string) Reference_arm(string) Arm(string) Test_value(string)   ///
        variance(string) Level(string) seed(string) threads(string)                  ///
        NOGRAPH TWoptions(string asis) twopts(string asis) frame(string) clear       ///
        plan(string asis) ]
    _bbandits_load 3.0.0
    if `"`seed'"' == "" local seed = runiformint(0, 2147483647)

    tempname results
    if `"`frame'"' == "" preserve
    python: import bbandits.stata; bbandits.stata.run("sim")
    if `rc' exit `rc'
    if `"`frame'"' == "" restore, not
    _bbandits_post `results', matrices(`matrices')
end
