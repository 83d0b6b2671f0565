// Inverse trigonometric functions.

// turns · π + angle
static real plus_half_turns(real turns, real angle) {
    return fma(turns, PI, fma(turns, PI_LOW, angle));
}

// asin(size) up to ½. Above, half of acos(size), which is asin(√((1 - size) / 2)).
static real folded_asin(real size) {
    bool folds = size > HALF;
    real square = pick(folds, fma(size, -HALF, HALF), size * size);
    real sine = pick(folds, sqrt(square), size);
    return fma(sine * square, asin_series(square), sine);
}

real EXPORT(asin)(real x) {
    real angle = folded_asin(fabs(x));
    return copysign(pick(fabs(x) > HALF, plus_half_turns(HALF, -2 * angle), angle), x);
}

real EXPORT(acos)(real x) {
    real angle = copysign(folded_asin(fabs(x)), x);
    bool folds = fabs(x) > HALF;
    return plus_half_turns(pick(folds, pick(x < 0, 1, 0), HALF), angle * pick(folds, 2, -1));
}

// For 0 ≤ slope ≤ 1.
static real gentle_atan(real slope) {
    real square = slope * slope;
    return fma(slope * square, atan_series(square), slope);
}

real EXPORT(atan)(real x) {
    bool steep = fabs(x) > 1;
    real angle = gentle_atan(pick(steep, 1 / fabs(x), fabs(x)));
    return copysign(pick(steep, plus_half_turns(HALF, -angle), angle), x);
}

// atan2(|y|, x) as turns · π + the angle returned.
static real octant_angle(real y, real x, real *turns) {
    real rise = fabs(y), run = fabs(x);
    bool steep = rise > run, diagonal = (rise == run) & (rise != 0), backwards = has_sign(x);
    real slope = pick(rise == run, 0, pick(steep, run, rise) / pick(steep, rise, run));
    real forwards = pick(steep, HALF, pick(diagonal, HALF * HALF, 0));
    *turns = pick(backwards, 1 - forwards, forwards);
    return negate_if(steep != backwards, gentle_atan(slope));
}

real EXPORT(atan2)(real y, real x) {
    real turns, angle = octant_angle(y, x, &turns);
    return copysign(plus_half_turns(turns, angle), y);
}

real EXPORT(atan2pi)(real y, real x) {
    real turns, angle = octant_angle(y, x, &turns);
    return copysign(fma(angle, ONE_OVER_PI, fma(angle, ONE_OVER_PI_LOW, turns)), y);
}

real EXPORT(atanpi)(real x) {
    return atan2pi(x, (real)1);
}

real EXPORT(asinpi)(real x) {
    return asin(x) / PI;
}

real EXPORT(acospi)(real x) {
    return acos(x) / PI;
}
