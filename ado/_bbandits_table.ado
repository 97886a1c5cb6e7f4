*! version 3.0.0  02jan2027
// Moves a matrix to r(table), which only an r-class program can do.
program _bbandits_table, rclass
    version 16
    args table level

    return matrix table = `table'
    return scalar level = `level'
end
