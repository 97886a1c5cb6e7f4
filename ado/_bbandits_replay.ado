*! version 3.0.0  02jan2027
// A command that is typed alone shows its last report again.
program _bbandits_replay
    version 16
    args command

    if "`e(cmd)'" != "`command'" error 301
    _bbandits_load 3.0.0
    python: import bbandits.stata; bbandits.stata.run("replay")
    if `rc' exit `rc'
end
