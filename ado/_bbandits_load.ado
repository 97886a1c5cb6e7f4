*! version 3.0.0  02jan2027
// Stops, naming the cause and the line to type, unless the Python package has this version too.
program _bbandits_load
    version 16
    args wanted

    _bbandits_python
    python: import bbandits_load; bbandits_load.main()
    if `rc' exit `rc'
end
