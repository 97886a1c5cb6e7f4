*! version 3.0.0  02jan2027
program bbandits_fit, eclass
    version 16
    if !`:length local 1' {
        _bbandits_replay bbandits_fit
        exit
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: their types, defaults and checks are in Python.
    syntax [varlist(default=none max=2)] [if] [in] [,                                ///
        id(varname) trial(varname) block(varname) offered(varlist)                   ///
        missed(string asis) arms(string) rule(string) initial(string)                ///
        beta_max(string) prior(string) at(string) Level(string)                      ///
        by_trial SIMulate RECover POPulation(string) payoffs(varlist)                ///
        means(string) NOISE(string) people(string) trials(string) offer(string)      ///
        seed(string) threads(string) NOGRAPH TWoptions(string asis)                  ///
        frame(string) saving(string asis) clear ]
    _bbandits_load 3.0.0
    if `"`seed'"' == "" & "`simulate'`recover'" != "" local seed = runiformint(0, 2147483647)

    // Only a simulation that reads no data may replace them.
    local writes = "`simulate'" != "" & "`id'" == ""
    if "`id'" != "" marksample touse, novarlist
    tempname results
    if `writes' preserve
    python: import bbandits.stata; bbandits.stata.run("fit")
    if `rc' exit `rc'
    if `writes' restore, not
    if "`simulate'`recover'" == "" local sample esample(`touse')
    _bbandits_post `results', matrices(`matrices') `sample'
end
