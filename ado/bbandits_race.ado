*! version 3.0.0  02jan2027
program bbandits_race, eclass
    version 16
    if !`:length local 1' {
        _bbandits_replay bbandits_race
        exit
    }
    local cmdline : copy local 0
    // Options arrive as text, or empty: their types, defaults and checks are in Python.
    syntax anything(name=agents id="agents" equalok everything) [,                   ///
        testbed(string) arms(string) steps(string) runs(string) size(string)         ///
        means(string) center(string) spread(string) NOISE(string) walk(string)       ///
        shuffle_at(string) window(string) plot(string) Level(string) seed(string)    ///
        threads(string) NOGRAPH TWoptions(string asis) frame(string) clear ]
    _bbandits_load 3.0.0
    if `"`seed'"' == "" local seed = runiformint(0, 2147483647)

    tempname results
    if `"`frame'"' == "" preserve
    python: import bbandits.stata; bbandits.stata.run("race")
    if `rc' exit `rc'
    if `"`frame'"' == "" restore, not
    _bbandits_post `results', matrices(`matrices')
end
