// Sine, cosine and tangent, from an angle of at most π/4 and a count of quarter turns.

// Up to here three words of π/2 leave enough bits after the worst cancellation.
#define LARGE_ANGLE power_of_two(FRACTION_BITS * 3 / 4)

#define TABLE_WORDS (sizeof TWO_OVER_PI_WORDS / sizeof(word))

// If `index` has the bit `step`, moves the words that may still be needed down by so many places.
static void skip_words(word *words, uint index, uint step) {
    uint count = step > TABLE_WORDS - 4 ? 0 : step == TABLE_WORDS - 4 ? 4 : step + 3;
#pragma unroll
    for (uint i = 0; i < count; i++)
        words[i] = select(words[i], words[i + step], (word)(index & step));
}

// Three words of the binary expansion of 2/π, from any bit on. Gathering them would take a CPU more
// code than the rest of a sine.
static void two_over_pi_from(uint bit, word *three) {
    uint index = bit / WORD_BITS, shift = bit % WORD_BITS;
    word words[TABLE_WORDS];
#pragma unroll
    for (uint i = 0; i < TABLE_WORDS; i++)
        words[i] = TWO_OVER_PI_WORDS[i];
    skip_words(words, index, 16);
    skip_words(words, index, 8);
    skip_words(words, index, 4);
    skip_words(words, index, 2);
    skip_words(words, index, 1);
#pragma unroll
    for (uint i = 0; i < 3; i++)
        three[i] = words[i] << shift | words[i + 1] >> 1 >> (WORD_BITS - 1 - shift);
}

// Payne and Hanek's reduction: multiplies by just those bits of 2/π that matter modulo 4.
static real reduce_large_angle(real size, uint *quarters) {
    word significand = (as_word(size) & FRACTION_MASK) | LEADING_BIT;
    uint first_bit = (as_word(size) >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS;
    word factor[3];
    two_over_pi_from(first_bit + WORD_BITS - 2, factor);
    word carried = mul_hi(significand, factor[2]);
    word low = significand * factor[1] + carried;
    word high = significand * factor[0] + mul_hi(significand, factor[1]) + (low < carried);
    *quarters = (high + (SIGN_BIT >> 2)) >> (WORD_BITS - 2);

    // What is left is a signed fraction of a quarter turn. Half a word converts exactly.
    signed_word fine = low << 2;
    signed_word coarse = (high << 2 | low >> (WORD_BITS - 2)) + (fine < 0);
    signed_word medium = coarse & (((word)1 << WORD_BITS / 2) - 1);
    pair fraction = exact_sum(coarse - medium, medium);
    fraction.lo += fine * power_of_two(-WORD_BITS);
    pair angle = pair_product(fraction, PAIR(PI));
    return fma(size, 0, (angle.hi + angle.lo) * power_of_two(-WORD_BITS - 1));
}

static real reduce_angle(real size, uint *quarters) {
    real sum = fma(size, 2 * ONE_OVER_PI, ROUNDER);
    real multiple = ROUNDER - sum;
    real angle = fma(multiple, PI / 2, size);
    angle = fma(multiple, PI_LOWER / 2, fma(multiple, PI_LOW / 2, angle));
    *quarters = as_word(sum);
    if (size > LARGE_ANGLE)
        angle = reduce_large_angle(size, quarters);
    return angle;
}

// The same for size · π, where the reduction is exact.
static real reduce_half_turns(real size, uint *quarters) {
    real turns = fma(floor(HALF * size), -2, size);
    real sum = fma(turns, 2, ROUNDER);
    real rest = fma(ROUNDER - sum, HALF, turns);
    *quarters = as_word(sum);
    return fma(rest, PI, rest * PI_LOW);
}

static real sine(real angle, uint quarters) {
    real square = angle * angle;
    real of_angle = fma(angle * square, sin_series(square), angle);
    real of_complement = fma(square, cos_series(square), 1);
    return negate_if(quarters & 2, pick(quarters & 1, of_complement, of_angle));
}

static real tangent(real angle, uint quarters) {
    real square = angle * angle;
    real of_angle = fma(angle * square, tan_series(square), angle);
    return pick(quarters & 1, -1 / of_angle, of_angle);
}

real EXPORT(sin)(real x) {
    uint quarters;
    real angle = reduce_angle(fabs(x), &quarters);
    return negate_if(has_sign(x), sine(angle, quarters));
}

real EXPORT(cos)(real x) {
    uint quarters;
    real angle = reduce_angle(fabs(x), &quarters);
    return sine(angle, quarters + 1);
}

real EXPORT(sincos)(real x, real *cosine) {
    uint quarters;
    real angle = reduce_angle(fabs(x), &quarters);
    *cosine = sine(angle, quarters + 1);
    return negate_if(has_sign(x), sine(angle, quarters));
}

real EXPORT(tan)(real x) {
    uint quarters;
    real angle = reduce_angle(fabs(x), &quarters);
    return negate_if(has_sign(x), tangent(angle, quarters));
}

// Here and in `cospi`, adding zero turns -0 into +0.
real EXPORT(sinpi)(real x) {
    uint quarters;
    real angle = reduce_half_turns(fabs(x), &quarters);
    return negate_if(has_sign(x), sine(angle, quarters) + 0);
}

real EXPORT(cospi)(real x) {
    uint quarters;
    real angle = reduce_half_turns(fabs(x), &quarters);
    return sine(angle, quarters + 1) + 0;
}

real EXPORT(tanpi)(real x) {
    uint quarters;
    real angle = reduce_half_turns(fabs(x), &quarters);
    real on_axis = negate_if(quarters & 2, pick(quarters & 1, INFINITE, 0));
    return negate_if(has_sign(x), pick(angle == 0, on_axis, tangent(angle, quarters)));
}
