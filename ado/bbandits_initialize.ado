*! version 3.0.0  02jan2027
program bbandits_initialize, eclass
    version 16
    // Typed alone on a roster that has no experiment yet, it starts one.
    capture confirm variable bb_design
    if !_rc & !`:length local 1' & "`e(cmd)'" == "bbandits_initialize" {
        _bbandits_replay bbandits_initialize
        exit
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: their types, defaults and checks are in Python.
    syntax [, Batches(string) Arms(string) Exploration_phase(string) sae             ///
        id(varname) strata(varlist) cluster(varname) CONtrol(string)                 ///
        LABels(string asis) MISSing(string asis) SUCCess(string asis)                ///
        history(varlist min=3 max=3) seed(string) excel(string asis) keep(varlist)   ///
        plan(string asis) ]
    _bbandits_load 3.0.0
    if `"`seed'"' == "" local seed = runiformint(0, 2147483647)

    tempname results
    preserve
    python: import bbandits.stata; bbandits.stata.run("initialize")
    if `rc' exit `rc'
    restore, not
    _bbandits_post `results', matrices(`matrices')
end
