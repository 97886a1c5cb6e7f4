*! version 3.0.0  02jan2027
program bbandits_setup, rclass
    version 16
    syntax [anything(name=source equalok everything)] [, check ]
    local wanted 3.0.0

    _bbandits_python
    quietly python query
    python: import bbandits_setup; bbandits_setup.main()
    if `rc' exit `rc'
    return scalar ready = `ready'
end
