// The error function and its complement.

// erfc(x) for 0 ≤ x ≤ ERFC_LIMIT. Times e^(x²) · (x + 2), it is smooth in (x - 2) / (x + 2).
static real erfc_of_positive(real x) {
    real reciprocal = 1 / (x + 2);
    real slow_part = erfc_series((x - 2) * reciprocal) * reciprocal;
    return slow_part * exp_of_pair(exact_product(x, -x));
}

static real erf_near_zero(real x) {
    return fma(x, erf_series(x * x), x);
}

// The limit keeps clear of subnormal numbers, which some CPUs are slow at.
real EXPORT(erf)(real x) {
    real size = at_most(fabs(x), 6);
    return copysign(pick(size < 1, erf_near_zero(size), 1 - erfc_of_positive(size)), x);
}

real EXPORT(erfc)(real x) {
    real tail = erfc_of_positive(at_most(fabs(x), ERFC_LIMIT));
    return pick(fabs(x) < HALF, 1 - erf_near_zero(x), pick(x < 0, 2 - tail, tail));
}
