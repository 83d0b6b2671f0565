// Powers and roots, as e^(y · ln |x|) in pairs.

// For a base that is not negative. Anything to the zeroth power is left to the caller.
static real power(real base, pair y) {
    real result = exp_of_pair(pair_product(log_as_pair(base), y));
    if (!(is_positive_and_finite(base) & (fabs(y.hi) < INFINITE))) {
        real limit = pick((base > 1) == (y.hi > 0), INFINITE, 0);
        result = pick(isunordered(base, y.hi), base + y.hi, limit);
    }
    return result;
}

real EXPORT(pow)(real x, real y) {
    real result = pick((y == 0) | (fabs(x) == 1), 1, power(fabs(x), make_pair(y, 0)));
    if (has_sign(x)) {
        bool undefined = is_positive_and_finite(-x) & (y != rint(y));
        result = pick(undefined, NOT_A_NUMBER, negate_if(is_odd_integer(y), result));
    }
    return result;
}

real EXPORT(powr)(real x, real y) {
    real result = power(fabs(x), make_pair(y, 0));
    bool undefined = (x < 0) | ((y == 0) & !is_positive_and_finite(x)) | ((x == 1) & isinf(y));
    return pick(undefined, NOT_A_NUMBER, result);
}

real EXPORT(pown)(real x, int n) {
    real result = negate_if(has_sign(x) & n, power(fabs(x), pair_from_int(n)));
    return pick(n == 0, 1, result);
}

real EXPORT(rootn)(real x, int n) {
    real result = negate_if(has_sign(x) & n, power(fabs(x), pair_quotient(1, pair_from_int(n))));
    return pick((n == 0) | ((x < 0) & ~n), NOT_A_NUMBER, result);
}

real EXPORT(cbrt)(real x) {
    return rootn(x, 3);
}

real EXPORT(rsqrt)(real x) {
    return 1 / sqrt(x);
}
