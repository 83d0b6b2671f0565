// Exact remainders, by long division with digits of nearly a whole fraction.

#define QUOTIENT_MASK 0x7F

// The remainder of a finite x ≥ 0 by y > 0, and the low bits of the quotient.
static real divide_whole(real x, real y, uint *quotient) {
    *quotient = 0;
    while (x >= y) {
        int shift = 0;
        real divisor = y;
        if (x * EPSILON >= y) {
            shift = max(ilogb(x) - ilogb(y) - (FRACTION_BITS - 1), 0);
            divisor = ldexp(y, shift);
        }
        // The division may have rounded up to the next integer.
        real digit = trunc(x / divisor);
        digit -= pick(fma(-digit, divisor, x) < 0, 1, 0);
        x = fma(-digit, divisor, x);
        *quotient += (uint)(signed_word)digit << min(shift, 31);
    }
    return x;
}

static bool has_remainder(real x, real y) {
    return (fabs(x) < INFINITE) & (fabs(y) > 0);
}

real EXPORT(fmod)(real x, real y) {
    if (!has_remainder(x, y))
        return NOT_A_NUMBER;
    uint quotient;
    return copysign(divide_whole(fabs(x), fabs(y), &quotient), x);
}

real EXPORT(remquo)(real x, real y, int *low_bits) {
    *low_bits = 0;
    if (!has_remainder(x, y))
        return NOT_A_NUMBER;
    uint quotient;
    real rest = divide_whole(fabs(x), fabs(y), &quotient);
    real missing = fabs(y) - rest;
    bool round_up = (rest > missing) | ((rest == missing) & quotient);
    int magnitude = (quotient + round_up) & QUOTIENT_MASK;
    *low_bits = select(magnitude, -magnitude, (int)(has_sign(x) != has_sign(y)));
    return negate_if(has_sign(x), pick(round_up, -missing, rest));
}

real EXPORT(remainder)(real x, real y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}
