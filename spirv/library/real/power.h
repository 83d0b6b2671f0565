// Powers and roots, as e^(y · ln |x|) in pairs.

// base^y, given what it is for a positive, finite base and a finite y.
static real with_special_powers(real base, real y, real result) {
    if (!(is_positive_and_finite(base) & (fabs(y) < INFINITE))) {
        real limit = pick((base > 1) == (y > 0), INFINITE, 0);
        result = pick(isunordered(base, y), base + y, limit);
    }
    return result;
}

// For a base that is not negative. Anything to the zeroth power is left to the caller.
static real power(real base, pair y) {
    return with_special_powers(base, y.hi, exp_of_pair(pair_product(log_as_pair(base), y)));
}

// `pow`, given the `power` of |x|.
static real signed_power(real x, real y, real size) {
    real result = pick((y == 0) | (fabs(x) == 1), 1, size);
    if (has_sign(x)) {
        bool undefined = is_positive_and_finite(-x) & (y != rint(y));
        result = pick(undefined, NOT_A_NUMBER, negate_if(is_odd_integer(y), result));
    }
    return result;
}

// `powr`, likewise.
static real positive_power(real x, real y, real size) {
    bool undefined = (x < 0) | ((y == 0) & !is_positive_and_finite(x)) | ((x == 1) & isinf(y));
    return pick(undefined, NOT_A_NUMBER, size);
}

real EXPORT(pow)(real x, real y) {
    return signed_power(x, y, power(fabs(x), make_pair(y, 0)));
}

real EXPORT(powr)(real x, real y) {
    return positive_power(x, y, power(fabs(x), make_pair(y, 0)));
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
