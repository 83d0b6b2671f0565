// The gamma function, through its logarithm as a pair.

#define STIRLING_FROM 8

// ln |x|
static pair log_of_pair(pair x) {
    pair logarithm = log_as_pair(fabs(x.hi));
    return make_pair(logarithm.hi, logarithm.lo + x.lo / x.hi);
}

// Steps to Γ(2 + t) with |t| ≤ ½, by Γ(x + 1) = x · Γ(x). For x > -½.
static pair log_gamma_by_steps(real x) {
    real nearest = rint(x);
    pair steps = make_pair(pick(nearest < 2, x, 1), 0);
    if (nearest == 0)
        steps = pair_times(ordered_sum(1, x), x);
    for (real step = 1; step <= nearest - 2; step++)
        steps = pair_times(steps, x - step);
    real t = x - nearest;
    pair logarithm = log_of_pair(steps) * pick(nearest < 2, -1, 1);
    return pair_sum(logarithm, exact_product(t, log_gamma_series(t)));
}

static pair log_gamma_by_stirling(real x) {
    pair lead = pair_times(pair_sum(log_as_pair(x), make_pair(-1, 0)), x - HALF);
    if (isinf(lead.hi))
        return make_pair(INFINITE, 0);
    real reciprocal = 1 / x;
    real correction = reciprocal * stirling_series(reciprocal * reciprocal);
    return pair_sum(lead, pair_sum(PAIR(STIRLING_OFFSET), make_pair(correction, 0)));
}

// ln |Γ(x)| for a finite x that is no pole. Negative x reflect: Γ(x) · Γ(-x) = -π / (x · sin πx).
static pair log_gamma(real x) {
    bool reflects = x <= -HALF;
    real z = negate_if(reflects, x);
    pair result = z < STIRLING_FROM ? log_gamma_by_steps(z) : log_gamma_by_stirling(z);
    if (reflects)
        result = pair_sum(PAIR(LN_PI), -pair_sum(result, log_of_pair(exact_product(x, sinpi(x)))));
    return result;
}

static bool is_pole(real x) {
    return (x <= 0) & (x == rint(x));
}

static bool gamma_is_negative(real x) {
    return (x < 0) & is_odd_integer(floor(x));
}

real EXPORT(tgamma)(real x) {
    if (is_pole(x) | !isfinite(x))
        return pick(x == 0, 1 / x, pick(x > 0, x, NOT_A_NUMBER));
    return negate_if(gamma_is_negative(x), exp_of_pair(log_gamma(x)));
}

real EXPORT(lgamma_r)(real x, int *sign) {
    if (is_pole(x) | !isfinite(x)) {
        *sign = x > 0;
        return pick(isnan(x), x, INFINITE);
    }
    *sign = gamma_is_negative(x) ? -1 : 1;
    return log_gamma(x).hi;
}

real EXPORT(lgamma)(real x) {
    int sign;
    return lgamma_r(x, &sign);
}
