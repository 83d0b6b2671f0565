// The forms for fast maths and for `native_` and `half_` instructions. They keep C's special values.
// Where there is no such form, the exact one serves.

// x^y for a whole y from 0 to 15, which is exact if the result is representable.
static real small_power(real x, real y) {
    int n = y;
    real square = x * x, fourth = square * square;
    real result = pick(n & 1, x, 1) * pick(n & 2, square, 1);
    return result * pick(n & 4, fourth, 1) * pick(n & 8, fourth * fourth, 1);
}

static bool is_small_power(real y) {
    return (y == rint(y)) & (y >= 0) & (y < 16);
}

#if WORD_BITS == 32

// As `power`, without the extra bits of the logarithm's fraction. The error grows with y.
static real relaxed_power(real base, real y) {
    real n, f = reduce_to_near_one(base, &n);
    real fraction = f * log2_series(f);
    real whole = within(y * (n + fraction), EXP2_LIMIT);
    real sum = whole + ROUNDER;
    real r = pick(fabs(whole) < EXP2_LIMIT, fma(y, fraction, fma(y, n, ROUNDER - sum)), 0);
    real result = EXPORT(scale_by_sum)(fma(exp2_series(r), r, 1), sum);
    return with_special_powers(base, y, result);
}

// The same for a positive, normal x and a normal result, which most lanes have. Otherwise it is 0.
static real usual_power(real x, real y) {
    signed_word above = as_word(x) - as_word(SQRT_HALF);
    real n = above >> FRACTION_BITS, f = as_real(as_word(SQRT_HALF) + (above & FRACTION_MASK)) - 1;
    real fraction = f * log2_series(f);
    real whole = y * (n + fraction), sum = whole + ROUNDER;
    real r = fma(y, fraction, fma(y, n, ROUNDER - sum));
    word bits = as_word(fma(exp2_series(r), r, 1)) + (as_word(sum) << FRACTION_BITS);
    return pick((x >= SMALLEST_NORMAL) & (x < INFINITE) & (fabs(whole) < 125), as_real(bits), 0);
}

real EXPORT(relaxed_pow)(real x, real y) {
    if (is_small_power(y)) {
        return small_power(x, y);
    }
    real usual = usual_power(x, y);
    return usual != 0 ? usual : signed_power(x, y, relaxed_power(fabs(x), y));
}

real EXPORT(relaxed_powr)(real x, real y) {
    real size = fabs(x);
    return positive_power(x, y, is_small_power(y) ? small_power(size, y) : relaxed_power(size, y));
}

// These are for NVIDIA, where native_exp2, native_log2 and so on are instructions.

// 2^(x · factor), corrected for the rounding of the product. The limits catch infinities.
static real hardware_exp2_of_product(real x, pair factor) {
    pair product = pair_times(factor, x);
    return native_exp2(product.hi) * fmin(fmax(fma(product.lo, LN_2, 1), HALF), 2);
}

real EXPORT(hardware_exp)(real x) {
    return hardware_exp2_of_product(x, PAIR(LOG2_E));
}

real EXPORT(hardware_native_exp)(real x) {
    return native_exp2(x * LOG2_E);
}

real EXPORT(hardware_native_log)(real x) {
    return native_log2(x) * LN_2;
}

real EXPORT(hardware_native_log10)(real x) {
    return native_log2(x) * (LN_2 * LOG10_E);
}

real EXPORT(hardware_native_tan)(real x) {
    return native_divide(native_sin(x), native_cos(x));
}

real EXPORT(hardware_recip)(real x) {
    return native_divide(1, x);
}

real EXPORT(hardware_tanh)(real x) {
    real excess = expm1(2 * at_most(fabs(x), 20));
    return copysign(native_divide(excess, excess + 2), x);
}

#else

real EXPORT(relaxed_pow)(real x, real y) {
    return is_small_power(y) ? small_power(x, y) : pow(x, y);
}

#endif
