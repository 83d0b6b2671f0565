// Arithmetic at about twice the precision, on unevaluated sums `hi + lo`.

typedef real2 pair;

static pair make_pair(real hi, real lo) {
    return (pair)(lo, hi);
}

// A constant that has a `_LOW` part.
#define PAIR(constant) make_pair(constant, constant##_LOW)

static pair exact_sum(real x, real y) {
    real sum = x + y;
    real y_part = sum - x;
    return make_pair(sum, (x - (sum - y_part)) + (y - y_part));
}

// Cheaper than `exact_sum`, for when `large` is zero or at least as large as `small`.
static pair ordered_sum(real large, real small) {
    real sum = large + small;
    return make_pair(sum, (large - sum) + small);
}

static pair exact_product(real x, real y) {
    real product = x * y;
    return make_pair(product, fma(x, y, -product));
}

static pair pair_sum(pair x, pair y) {
    pair sum = exact_sum(x.hi, y.hi);
    return ordered_sum(sum.hi, sum.lo + (x.lo + y.lo));
}

static pair pair_times(pair x, real y) {
    pair product = exact_product(x.hi, y);
    return make_pair(product.hi, fma(x.lo, y, product.lo));
}

static pair pair_product(pair x, pair y) {
    pair product = pair_times(x, y.hi);
    return make_pair(product.hi, fma(x.hi, y.lo, product.lo));
}

static pair pair_quotient(real x, pair y) {
    real reciprocal = 1 / y.hi;
    real quotient = x * reciprocal;
    return make_pair(quotient, fma(-quotient, y.lo, fma(-quotient, y.hi, x)) * reciprocal);
}

// Every int is exact as a pair, even of floats.
static pair pair_from_int(int n) {
    return ordered_sum(n & ~0xFF, n & 0xFF);
}
