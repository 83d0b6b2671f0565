// Hyperbolic functions and their inverses.

real EXPORT(sinh)(real x) {
    real half_exp = scaled_exp(fabs(x), -1);
    real near_zero = fma(x * x * x, sinh_series(x * x), x);
    return copysign(pick(fabs(x) < 1, near_zero, half_exp - HALF * HALF / half_exp), x);
}

real EXPORT(cosh)(real x) {
    real half_exp = scaled_exp(fabs(x), -1);
    return half_exp + HALF * HALF / half_exp;
}

real EXPORT(tanh)(real x) {
    real excess = expm1(2 * at_most(fabs(x), 20));
    return copysign(excess / (excess + 2), x);
}

// Both inverses are ln(1 + excess), or ln(2x) where x is so large that its square may overflow.
static real inverse_hyperbolic(real x, real excess) {
    bool large = x > 1 / EPSILON;
    return log1p(pick(large, x - 1, excess)) + pick(large, LN_2, 0);
}

real EXPORT(asinh)(real x) {
    real size = fabs(x);
    real excess = fma(size, size / (1 + sqrt(fma(size, size, 1))), size);
    return copysign(inverse_hyperbolic(size, excess), x);
}

real EXPORT(acosh)(real x) {
    real above = x - 1;
    real excess = above + sqrt(fma(above, above, 2 * above));
    return pick(x < 1, NOT_A_NUMBER, inverse_hyperbolic(x, excess));
}

real EXPORT(atanh)(real x) {
    real size = fabs(x);
    return copysign(HALF * log1p(2 * size / (1 - size)), x);
}
