// Logarithms, as n · ln(2) + ln(1 + f) with 1 + f between √½ and √2.

// Returns f.
static real reduce_to_near_one(real x, real *n) {
    int exponent;
    real f = split(x, SQRT_HALF, &exponent) - 1;
    *n = exponent;
    return f;
}

// A logarithm of x, given what it is if x is positive and finite.
static real with_special_logarithms(real x, real ordinary) {
    real special = pick(x == 0, -INFINITE, pick(x < 0, NOT_A_NUMBER, x));
    return pick(is_positive_and_finite(x), ordinary, special);
}

// ln(x) + addend, for a positive, finite x and a tiny addend.
static real log_plus(real x, real addend) {
    real n, f = reduce_to_near_one(x, &n);
    real tail = fma(f * f, log_series(f), fma(n, LN_2_LOW, addend));
    return fma(n, LN_2, f + tail);
}

// ln(x) with about 11 extra bits, for a positive, finite x: ln(1 + f) = 2 · atanh(f / (2 + f)).
static pair log_as_pair(real x) {
    real n, f = reduce_to_near_one(x, &n);
    pair s = pair_quotient(f, ordered_sum(2, f));
    pair square = pair_product(s, s);
    pair factor = ordered_sum(TWO_THIRDS, fma(square.hi, atanh_series(square.hi), TWO_THIRDS_LOW));
    pair tail = pair_product(pair_product(square, s), factor);
    pair whole = pair_times(PAIR(LN_2), n);
    pair head = ordered_sum(whole.hi, 2 * s.hi);
    pair sum = ordered_sum(head.hi, tail.hi);
    return ordered_sum(sum.hi, (sum.lo + head.lo) + (fma(2, s.lo, tail.lo) + whole.lo));
}

real EXPORT(log)(real x) {
    return with_special_logarithms(x, log_plus(x, 0));
}

real EXPORT(log2)(real x) {
    real n, f = reduce_to_near_one(x, &n);
    real tail = f * fma(f * LOG2_E, log_series(f), LOG2_E_LOW);
    return with_special_logarithms(x, n + fma(f, LOG2_E, tail));
}

// The extra bits make the logarithm of a power of ten an integer.
real EXPORT(log10)(real x) {
    pair result = pair_product(log_as_pair(x), PAIR(LOG10_E));
    return with_special_logarithms(x, result.hi + result.lo);
}

real EXPORT(log1p)(real x) {
    pair sum = exact_sum(1, x);
    real result = with_special_logarithms(sum.hi, log_plus(sum.hi, sum.lo / sum.hi));
    return pick(sum.hi == 1, x, result);
}
