// Lengths and directions. Shorter vectors arrive padded with zeros.

static real squared_length(real4 v) {
    return fma(v.x, v.x, fma(v.y, v.y, fma(v.z, v.z, v.w * v.w)));
}

static real4 unit_vector(real4 v) {
    real square = squared_length(v);
    return v * pick(square == 0, 1, rsqrt(square));
}

static real largest_magnitude(real4 v) {
    real4 size = fabs(v);
    return fmax(fmax(size.x, size.y), fmax(size.z, size.w));
}

// A power of two that brings `size` to where its square neither overflows nor loses bits.
static real squaring_scale(real size) {
    real up = power_of_two(EXPONENT_BIAS * 3 / 4), down = power_of_two(-EXPONENT_BIAS * 3 / 4);
    bool large = size > power_of_two(EXPONENT_BIAS * 3 / 8);
    bool small = size < power_of_two(-EXPONENT_BIAS * 3 / 8);
    return pick(large, down, pick(small, up, 1));
}

static real reciprocal_of_power_of_two(real x) {
    return as_real(2 * as_word((real)1) - as_word(x));
}

real EXPORT(hypot)(real x, real y) {
    real factor = squaring_scale(fmax(fabs(x), fabs(y)));
    real a = x * factor, b = y * factor;
    real root = sqrt(fma(a, a, b * b)) * reciprocal_of_power_of_two(factor);
    return pick(isinf(x) | isinf(y), INFINITE, root);
}

real EXPORT(length)(real4 v) {
    real factor = squaring_scale(largest_magnitude(v));
    return sqrt(squared_length(v * factor)) * reciprocal_of_power_of_two(factor);
}

real EXPORT(distance)(real4 from, real4 to) {
    return length(from - to);
}

real4 EXPORT(normalize)(real4 v) {
    real size = largest_magnitude(v);
    if (size == INFINITE) {
        v = select(0 * v, copysign((real4)1, v), isinf(v));
        size = 1;
    }
    return unit_vector(v * squaring_scale(size));
}

real4 EXPORT(cross)(real4 a, real4 b) {
    return (real4)(fma(a.yzx, b.zxy, -a.zxy * b.yzx), 0);
}

real EXPORT(fast_length)(real4 v) {
    return sqrt(squared_length(v));
}

real EXPORT(fast_distance)(real4 from, real4 to) {
    return sqrt(squared_length(from - to));
}

real4 EXPORT(fast_normalize)(real4 v) {
    return unit_vector(v);
}
