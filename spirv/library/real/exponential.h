// Exponentials, as 2^n · e^r with |r| ≤ ln(2) / 2.

// Beyond this power of two, either way, every result is zero or infinite.
#define EXP2_LIMIT ((real)(EXPONENT_BIAS + FRACTION_BITS + 4))
#define EXP_LIMIT (EXP2_LIMIT * LN_2)

static real within(real x, real limit) {
    return at_least(at_most(x, limit), -limit);
}

// Returns r, whose `lo` is small but may exceed the last bit of its `hi`. `sum` is n + ROUNDER.
static pair reduce_by_ln_2(real x, real *sum) {
    *sum = fma(x, LOG2_E, ROUNDER);
    real multiple = *sum - ROUNDER;
    return make_pair(fma(multiple, -LN_2, x), multiple * -LN_2_LOW);
}

// e^x · 2^exponent, for a small exponent.
static real scaled_exp(real x, int exponent) {
    real sum;
    pair reduced = reduce_by_ln_2(within(x, EXP_LIMIT), &sum);
    real r = reduced.hi + reduced.lo;
    // A product that underflows is slow on x86, and one with zero is not.
    real fraction = pick(x < -EXP_LIMIT, 0, fma(fma(exp_series(r), r, 1), r, 1));
    return EXPORT(scale_by_sum)(fraction, pick(exponent == 0, sum, sum + exponent));
}

// Close enough to correct rounding that a representable result comes out exactly.
static real exp_of_pair(pair x) {
    real sum;
    pair reduced = reduce_by_ln_2(within(x.hi, EXP_LIMIT), &sum);
    real low = reduced.lo + pick(fabs(x.hi) < EXP_LIMIT, x.lo, 0);
    real r = reduced.hi + low;
    pair head = ordered_sum(1, reduced.hi);
    return EXPORT(scale_by_sum)(head.hi + fma(r * r, exp_series(r), head.lo + low), sum);
}

real EXPORT(exp)(real x) {
    return scaled_exp(x, 0);
}

real EXPORT(exp2)(real x) {
    x = within(x, EXP2_LIMIT);
    real sum = x + ROUNDER;
    real r = x - (sum - ROUNDER);
    return EXPORT(scale_by_sum)(fma(exp2_series(r), r, 1), sum);
}

real EXPORT(exp10)(real x) {
    return exp_of_pair(pair_times(PAIR(LN_10), x));
}

// Works on half the result, because 2^n itself may overflow.
real EXPORT(expm1)(real x) {
    real sum;
    real bounded = at_least(at_most(x, (EXPONENT_BIAS + 1.25f) * LN_2), -WORD_BITS * LN_2);
    pair reduced = reduce_by_ln_2(bounded, &sum);
    real r = reduced.hi + reduced.lo;
    real excess = reduced.hi + fma(r * r, exp_series(r), reduced.lo);
    int n = rounded_integer(sum);
    real half_power = power_of_two(n - 1);
    return pick(n == 0, copysign(excess, x), 2 * fma(half_power, excess, half_power - HALF));
}
