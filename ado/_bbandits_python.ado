*! version 3.0.0  02jan2027
// Starts Python, and lets it find the .py files that were installed with this one.
program _bbandits_python
    version 16

    // With noisily, Stata gives its own reason if Python does not start.
    capture noisily python: import sfi
    if _rc {
        local rc = _rc
        display as error "bbandits needs Python 3.10 or later, and Stata could not start Python."
        ChooseAnother
        exit `rc'
    }

    capture python: import sys; assert sys.version_info >= (3, 10)
    if _rc {
        quietly python query
        display as error "bbandits needs Python 3.10 or later, but Stata uses " _asis r(execpath)
        ChooseAnother
        exit 498
    }

    capture python: import bbandits_load
    if _rc {
        // The caller's if may refer to r(), which findfile would replace.
        tempname held
        _return hold `held'
        quietly findfile bbandits_load.py
        python: import os, sys, sfi; sys.path.append(os.path.dirname(os.path.abspath(os.path.expanduser(os.fsdecode(sfi.Macro.getGlobal("r(fn)").encode())))))
        // If Python ran before net install, it remembers that this folder was absent.
        python: import importlib; importlib.invalidate_caches()
        _return restore `held'
    }
end

// Once Python has run, Stata refuses to change it with r(7101). So the restart comes first.
program ChooseAnother
    display as error "{stata python search} lists most Pythons on this computer, and python.org has others."
    display as error "Restart Stata. Then, before any other command, type this with that Python's path:"
    display as error `"    python set exec "{it:path}", permanently"'
end
