*! version 3.0.0  02jan2027
// Replaces e() by what a command left under names that start with `results'.
program _bbandits_post, eclass
    version 16
    syntax name(name=results) [, matrices(namelist) coefficients esample(varname) ]

    if "`esample'" != "" local sample ", esample(`esample')"
    if "`coefficients'" != "" ereturn post `results'b `results'V `sample'
    else if "`esample'" != "" ereturn post `sample'
    else ereturn clear
    foreach name of local matrices {
        ereturn matrix `name' = `results'`name'
    }
    // Through Python, numbers keep every digit and the user's text meets no macro expansion.
    python: import bbandits.stata; bbandits.stata.post()
end
