// Every maths function against long double, on all pairs of special values and on random numbers.
// The limits are OpenCL's. Each function's largest error is printed.
#pragma once

#include "maths_reference.hpp"

template <class T> class Accuracy {
    using Wide = reference::Wide;

public:
    Accuracy(sycl::queue &queue, size_t random_count) : queue(queue), arena(queue) {
        std::vector<Operands> all;
        std::vector<T> special = reference::special_values<T>();
        const int integers[] = {0, 1, -1, 2, -2, 3, -3, 127, -150, 1075, INT32_MAX, INT32_MIN};
        for (T x : special)
            for (T y : special)
                all.push_back({x, y, integers[all.size() % std::size(integers)]});
        std::mt19937_64 generator;
        for (size_t i = 0; i < random_count; i++) {
            T x = reference::random_value<T>(generator), y = reference::random_value<T>(generator);
            all.push_back({x, y, int32_t(generator()) >> (i % 2 ? 28 : generator() % 32)});
        }
        operands = arena.copy(all);
        count = all.size();
    }

    template <class Function>
    void measure(const char *name, double limit, Function function, Wide exact(Wide, Wide, int)) {
        const Operands *inputs = operands;
        auto results = on_device(
            queue, count, [=](int i) { return function(inputs[i].x, inputs[i].y, inputs[i].n); });
        Wide worst = 0;
        for (size_t i = 0; i < count && worst <= limit; i++) {
            auto [x, y, n] = operands[i];
            Wide found = results[i], wanted = exact(x, y, n);
            if (either_zero_will_do && found == 0 && wanted == 0)
                continue;
            worst = std::max(worst, reference::ulps<T>(found, wanted));
            if (worst > limit)
                std::printf("x %La, y %La, n %d: %La, not %La\n", Wide(x), Wide(y), n, found,
                            wanted);
        }
        std::printf("%-60s %.2Lf ulp, limit %g\n", name, worst, limit);
        passed &= worst <= limit;
    }

    bool passed = true;
    bool either_zero_will_do = false;

private:
    struct Operands {
        T x, y;
        int n;
    };

    sycl::queue &queue;
    Arena arena;
    Operands *operands;
    size_t count;
};

// What a function leaves in its pointer argument.
template <class Out, class Function> Out second_result(Function function) {
    Out out;
    function(sycl::private_ptr<Out>(&out));
    return out;
}

#define MEASURE(limit, on_device, exact)                                                           \
    accuracy.measure(                                                                              \
        #on_device, limit, [](T x, T y, int n) { return on_device; },                              \
        [](Wide x, Wide y, int n) -> Wide { return exact; })
#define AS_IN_C(limit, name, ...) MEASURE(limit, sycl::name(__VA_ARGS__), std::name(__VA_ARGS__))
#define DEFINED(limit, name, ...)                                                                  \
    MEASURE(limit, sycl::name(__VA_ARGS__), reference::name(__VA_ARGS__))
// For functions with a pointer argument `out`: their value, and what they store.
#define FIRST(Out, call)                                                                           \
    [&](Out stored) {                                                                              \
        sycl::private_ptr<Out> out(&stored);                                                       \
        return call;                                                                               \
    }({})
#define SECOND(Out, call) second_result<Out>([&](auto out) { call; })

template <class T> void measure_transcendental_functions(Accuracy<T> &accuracy) {
    using reference::pi, reference::Wide;
    AS_IN_C(4, sin, x);
    AS_IN_C(4, cos, x);
    AS_IN_C(5, tan, x);
    MEASURE(4, FIRST(T, sycl::sincos(x, out)), std::sin(x));
    MEASURE(4, SECOND(T, sycl::sincos(x, out)), std::cos(x));
    DEFINED(4, sinpi, x);
    DEFINED(4, cospi, x);
    MEASURE(6, sycl::tanpi(x), reference::sinpi(x) / reference::cospi(x));
    AS_IN_C(4, asin, x);
    AS_IN_C(4, acos, x);
    AS_IN_C(5, atan, x);
    AS_IN_C(6, atan2, x, y);
    MEASURE(5, sycl::asinpi(x), std::asin(x) / pi);
    MEASURE(5, sycl::acospi(x), std::acos(x) / pi);
    MEASURE(5, sycl::atanpi(x), std::atan(x) / pi);
    MEASURE(6, sycl::atan2pi(x, y), std::atan2(x, y) / pi);
    AS_IN_C(4, sinh, x);
    AS_IN_C(4, cosh, x);
    AS_IN_C(5, tanh, x);
    AS_IN_C(4, asinh, x);
    AS_IN_C(4, acosh, x);
    AS_IN_C(5, atanh, x);
    AS_IN_C(3, exp, x);
    AS_IN_C(3, exp2, x);
    MEASURE(3, sycl::exp10(x), std::pow(10.0L, x));
    AS_IN_C(3, expm1, x);
    AS_IN_C(3, log, x);
    AS_IN_C(3, log2, x);
    AS_IN_C(3, log10, x);
    AS_IN_C(2, log1p, x);
    AS_IN_C(16, pow, x, y);
    DEFINED(16, powr, x, y);
    DEFINED(16, pown, x, n);
    DEFINED(16, rootn, x, n);
    AS_IN_C(2, cbrt, x);
    AS_IN_C(4, hypot, x, y);
    MEASURE(2, sycl::rsqrt(x), 1 / std::sqrt(x));
    AS_IN_C(16, erf, x);
    AS_IN_C(16, erfc, x);
    AS_IN_C(16, tgamma, x);
    // OpenCL sets no limit here. Near its zeros below -2, only the absolute error is small.
    MEASURE(16, sycl::lgamma(sycl::fabs(x)), std::lgamma(std::fabs(x)));
    MEASURE(16, sycl::fmax(sycl::fabs(sycl::lgamma(x)), T(1)),
            std::fmax(std::fabs(std::lgamma(x)), 1.0L));
    MEASURE(0, SECOND(int, sycl::lgamma_r(x, out)), reference::gamma_sign(x));
    MEASURE(2, sycl::degrees(x), x * 180 / pi);
    MEASURE(2, sycl::radians(x), x * pi / 180);
}

template <class T> void measure_exact_functions(Accuracy<T> &accuracy) {
    using reference::Wide;
    AS_IN_C(0.5, sqrt, x);
    MEASURE(0.5, x / y, x / y);
    MEASURE(0, sycl::fma(x, y, x), std::fma(T(x), T(y), T(x)));
    AS_IN_C(0, fabs, x);
    MEASURE(0, sycl::copysign(x, sycl::isnan(y) ? 1 : y), std::copysign(x, std::isnan(y) ? 1 : y));
    AS_IN_C(0, floor, x);
    AS_IN_C(0, ceil, x);
    AS_IN_C(0, trunc, x);
    AS_IN_C(0, rint, x);
    AS_IN_C(0, round, x);
    accuracy.either_zero_will_do = true;
    AS_IN_C(0, fmin, x, y);
    AS_IN_C(0, fmax, x, y);
    DEFINED(0, minmag, x, y);
    DEFINED(0, maxmag, x, y);
    accuracy.either_zero_will_do = false;
    AS_IN_C(0.5, fdim, x, y);
    AS_IN_C(0, fmod, x, y);
    AS_IN_C(0, remainder, x, y);
    MEASURE(0, FIRST(int, sycl::remquo(x, y, out)), std::remainder(x, y));
    MEASURE(0, SECOND(int, sycl::remquo(x, y, out)), reference::quotient_bits(x, y));
    MEASURE(0, FIRST(T, sycl::fract(x, out)), reference::fract<T>(x));
    MEASURE(0, SECOND(T, sycl::fract(x, out)), std::floor(x));
    MEASURE(0, FIRST(T, sycl::modf(x, out)), std::modf(x, &y));
    MEASURE(0, SECOND(T, sycl::modf(x, out)), std::trunc(x));
    MEASURE(0, FIRST(int, sycl::frexp(x, out)), std::frexp(x, &n));
    MEASURE(0, SECOND(int, sycl::frexp(x, out)), reference::frexp_exponent(x));
    MEASURE(0, sycl::ldexp(x, n), T(std::ldexp(x, n)));
    DEFINED(0, ilogb, x);
    AS_IN_C(0, logb, x);
    MEASURE(0, sycl::nextafter(x, y), std::nextafter(T(x), T(y)));
    MEASURE(0, sycl::sign(x), std::isnan(x) ? 0 : std::copysign(Wide(x != 0), x));
    MEASURE(0, sycl::step(x, y), y < x ? 0 : 1);
}

#undef MEASURE
#undef AS_IN_C
#undef DEFINED
#undef FIRST
#undef SECOND

template <class T> int check_accuracy() {
    sycl::queue queue;
    Accuracy<T> accuracy(queue, std::getenv("ZERUN_TEST_FULL") ? 1 << 19 : 1 << 13);
    measure_transcendental_functions(accuracy);
    measure_exact_functions(accuracy);
    CHECK(accuracy.passed);
    return pass();
}
