// Functions that are one formula each.

real EXPORT(fclamp)(real x, real low, real high) {
    return fmin(fmax(x, low), high);
}

real EXPORT(fmax_common)(real x, real y) {
    return at_least(x, y);
}

real EXPORT(fmin_common)(real x, real y) {
    return at_most(x, y);
}

real EXPORT(maxmag)(real x, real y) {
    return pick(fabs(x) > fabs(y), x, pick(fabs(y) > fabs(x), y, fmax(x, y)));
}

real EXPORT(minmag)(real x, real y) {
    return pick(fabs(x) < fabs(y), x, pick(fabs(y) < fabs(x), y, fmin(x, y)));
}

real EXPORT(fdim)(real x, real y) {
    return pick(x <= y, 0, x - y);
}

real EXPORT(degrees)(real x) {
    return x * DEGREES_PER_RADIAN;
}

real EXPORT(radians)(real x) {
    return x * RADIANS_PER_DEGREE;
}

real EXPORT(mix)(real x, real y, real weight) {
    return fma(y - x, weight, x);
}

real EXPORT(step)(real edge, real x) {
    return pick(x < edge, 0, 1);
}

real EXPORT(smoothstep)(real low, real high, real x) {
    real t = clamp((x - low) / (high - low), (real)0, (real)1);
    return t * t * fma(t, -2, 3);
}

real EXPORT(sign)(real x) {
    return pick(isnan(x), 0, copysign(pick(x == 0, 0, 1), x));
}

// Adding a whole half would round up the largest number below a half.
real EXPORT(round)(real x) {
    return trunc(x + copysign(HALF - EPSILON / 4, x));
}

// `native_` and `half_` instructions fall back to these two.
real EXPORT(divide)(real x, real y) {
    return x / y;
}

real EXPORT(recip)(real x) {
    return 1 / x;
}

// LLVM's intrinsics of these names, which keep a NaN and put -0 below +0.
real EXPORT(minimum)(real x, real y) {
    return pick((x < y) | isnan(x) | ((x == y) & has_sign(x)), x, y);
}

real EXPORT(maximum)(real x, real y) {
    return pick((x > y) | isnan(x) | ((x == y) & has_sign(y)), x, y);
}
