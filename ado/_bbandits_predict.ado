*! version 3.0.0  02jan2027
// e(predict) names this, or else predict would multiply e(b) by any variables called arm1, arm2, ...
program _bbandits_predict
    version 16
    display as error "predict is not allowed after bbandits: e(b) holds differences between arms, not a model."
    display as error "Each arm's mean is in e(means)."
    exit 321
end
