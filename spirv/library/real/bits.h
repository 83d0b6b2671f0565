// The layout of a `real`, and small tools that the functions share.

#define SIGN_BIT ((word)1 << (WORD_BITS - 1))
#define LEADING_BIT ((word)1 << FRACTION_BITS)
#define FRACTION_MASK (LEADING_BIT - 1)
#define SMALLEST_NORMAL as_real(LEADING_BIT)
#define EPSILON (1 / (real)LEADING_BIT)
#define HALF ((real)0.5f)
#define INFINITE ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)

// Adding this to a small number rounds it to an integer, which the sum's low bits then hold.
#define ROUNDER ((real)(LEADING_BIT + LEADING_BIT / 2))

// Unlike `?:`, never a branch.
static real pick(bool condition, real yes, real no) {
    return select(no, yes, (word)condition);
}

// Unlike `fmin`, keeps a NaN.
static real at_most(real x, real limit) {
    return pick(x > limit, limit, x);
}

static real at_least(real x, real limit) {
    return pick(x < limit, limit, x);
}

static bool has_sign(real x) {
    return (signed_word)as_word(x) < 0;
}

static real negate_if(bool condition, real x) {
    return as_real(as_word(x) ^ (word)condition << (WORD_BITS - 1));
}

// The integer in a sum with ROUNDER.
static int rounded_integer(real sum) {
    return as_word(sum) - as_word(ROUNDER);
}

// For the exponents of normal numbers.
static real power_of_two(int exponent) {
    return as_real((word)((uint)exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

// x · 2^exponent, rounded once, for x near 1 and up to twice the exponents of normal numbers.
static real scale(real x, int exponent) {
    int first = exponent >> 1;
    return x * power_of_two(first) * power_of_two(exponent - first);
}

// The same for the integer in a sum with ROUNDER. The translator puts an instruction in place of
// the call where there is one.
__attribute__((noinline)) real EXPORT(scale_by_sum)(real x, real sum) {
    return scale(x, rounded_integer(sum));
}

// Splits a positive, finite x into a power of two and a factor in [least, 2 · least).
static real split(real x, real least, int *exponent) {
    bool subnormal = x < SMALLEST_NORMAL;
    word bits = as_word(x * pick(subnormal, LEADING_BIT, 1));
    signed_word above = bits - as_word(least);
    *exponent = (int)(above >> FRACTION_BITS) - select(0, FRACTION_BITS, (int)subnormal);
    return as_real(as_word(least) + (above & FRACTION_MASK));
}

static bool is_positive_and_finite(real x) {
    return (x > 0) & (x < INFINITE);
}

static bool is_odd_integer(real x) {
    return (x == rint(x)) & (HALF * x != rint(HALF * x)) & (fabs(x) >= 1);
}
