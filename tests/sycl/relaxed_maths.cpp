// The `native_` forms, and those of fast maths, keep the limits of OpenCL's relaxed maths.
#include "check.hpp"

constexpr int COUNT = 4096;

inline float between(float low, float high, int i) {
    return low + (high - low) * ((i * 2654435761u) >> 20) / 4096;
}

// The limit is in units in the last place of the result, or of `floor` if that is larger.
template <class Function, class Exact, class Limit>
bool is_within(sycl::queue &queue, float low, float high, double floor, Function function,
               Exact exact, Limit limit) {
    auto results = on_device(queue, COUNT, [=](int i) {
        float x = between(low, high, i), y = i % 2 ? i % 23 - 4 : between(-9, 9, i / 2);
        return sycl::float4(x, y, function(x, y), 0);
    });
    for (sycl::float4 result : results) {
        double x = result[0], y = result[1], wanted = exact(x, y);
        double unit = std::ldexp(1.0, std::ilogb(std::max(std::fabs(wanted), floor)) - 23);
        if (!(std::fabs(result[2] - wanted) <= limit(x, y) * unit)) {
            std::printf("at %a, %a it is %a, not %a\n", x, y, result[2], wanted);
            return false;
        }
    }
    return true;
}

#define WITHIN(low, high, floor, function, exact, limit)                                           \
    CHECK(is_within(                                                                               \
        queue, low, high, floor, [](float x, float y) { return function; },                        \
        [](double x, double y) { return exact; }, [](double x, double y) { return limit; }))

int main() {
    namespace native = sycl::native;
    constexpr double TINY = 1e-37;
    sycl::queue queue;
    WITHIN(0.01f, 100, TINY, y / x, y / x, 2.5);
    WITHIN(0.01f, 100, TINY, native::divide(y, x), y / x, 2.5);
    WITHIN(0.01f, 100, TINY, native::recip(x), 1 / x, 2.5);
    WITHIN(0, 1e6f, TINY, native::sqrt(x), std::sqrt(x), 3);
    WITHIN(1e-3f, 1e6f, TINY, y / sycl::sqrt(x), y / std::sqrt(x), 2.5);
    WITHIN(1e-3f, 1e6f, TINY, native::rsqrt(x), 1 / std::sqrt(x), 2);
    WITHIN(-80, 80, TINY, sycl::exp(x), std::exp(x), 3);
    WITHIN(-80, 80, TINY, native::exp(x), std::exp(x), 3 + 2 * std::fabs(x));
    WITHIN(-120, 120, TINY, native::exp2(x), std::exp2(x), 3);
    WITHIN(0.01f, 100, 1, native::log(x), std::log(x), 4);
    WITHIN(-3.14f, 3.14f, 1, native::sin(x), std::sin(x), 4096);
    WITHIN(-3.14f, 3.14f, 1, native::cos(x), std::cos(x), 4096);
    WITHIN(-12, 12, TINY, sycl::tanh(x), std::tanh(x), 8);
    WITHIN(0.05f, 20, TINY, sycl::pow(x, y), std::pow(x, y), 32);
    WITHIN(0.05f, 20, TINY, native::powr(x, y), std::pow(x, y), 32);
    WITHIN(-20, -0.05f, TINY, sycl::pow(x, sycl::rint(y)), std::pow(x, std::rint(y)), 32);
    return pass();
}
