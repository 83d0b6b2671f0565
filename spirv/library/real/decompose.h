// Exact functions on a number's exponent, fraction and neighbours.

real EXPORT(frexp)(real x, int *exponent) {
    int found;
    real fraction = copysign(split(fabs(x), HALF, &found), x);
    bool ordinary = is_positive_and_finite(fabs(x));
    *exponent = select(0, found, (int)ordinary);
    return pick(ordinary, fraction, x);
}

real EXPORT(ldexp)(real x, int n) {
    int exponent;
    real fraction = frexp(x, &exponent);
    exponent += clamp(n, -4 * EXPONENT_BIAS, 4 * EXPONENT_BIAS);
    int limit = EXPONENT_BIAS + FRACTION_BITS + 2;
    return scale(fraction, clamp(exponent, -limit, limit));
}

int EXPORT(ilogb)(real x) {
    int exponent;
    split(fabs(x), 1, &exponent);
    return select(select(INT_MAX, exponent, (int)(fabs(x) < INFINITE)), FP_ILOGB0, (int)(x == 0));
}

real EXPORT(logb)(real x) {
    return pick(x == 0, -INFINITE, pick(fabs(x) < INFINITE, ilogb(x), fabs(x)));
}

real EXPORT(modf)(real x, real *whole) {
    *whole = trunc(x);
    return copysign(pick(isinf(x), 0, x - trunc(x)), x);
}

real EXPORT(fract)(real x, real *whole) {
    *whole = floor(x);
    real fraction = at_most(x - floor(x), 1 - EPSILON / 2);
    return pick((x == 0) | isinf(x), copysign((real)0, x), fraction);
}

real EXPORT(nan)(word code) {
    return as_real(as_word(INFINITE) | LEADING_BIT / 2 | (code & FRACTION_MASK));
}

real EXPORT(nextafter)(real x, real towards) {
    bool grows = (x < towards) == (x > 0);
    real next = as_real(as_word(x) + 2 * (word)grows - 1);
    next = pick(x == 0, copysign(as_real((word)1), towards), next);
    return pick(isunordered(x, towards), x + towards, pick(x == towards, towards, next));
}
