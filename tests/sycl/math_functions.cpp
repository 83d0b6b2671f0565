// Math built-ins in float, and in double where the device has it, against long double.
#include "check.hpp"

constexpr int count = 24;
#define EVAL(ns, T, x, o)                                                                          \
    o[0] = ns::sin(x), o[1] = ns::cos(x), o[2] = ns::tan(x / 8), o[3] = ns::exp(x),                \
    o[4] = ns::log(x), o[5] = ns::sqrt(x), o[6] = ns::pow(x, T(1.75)), o[7] = ns::atan2(x, T(2)),  \
    o[8] = ns::tanh(x), o[9] = ns::erf(x), o[10] = ns::cbrt(x), o[11] = ns::hypot(x, T(3)),        \
    o[12] = ns::floor(x), o[13] = ns::fmod(x, T(0.75)), o[14] = ns::fma(x, x, T(1)),               \
    o[15] = ns::expm1(x), o[16] = ns::log1p(x), o[17] = ns::asin(x / 16), o[18] = ns::rint(x),     \
    o[19] = ns::ldexp(x, 3), o[20] = ns::tgamma(x), o[21] = ns::fmax(x, T(2))

template <class T> int run(sycl::queue &q, long double tolerance) {
    const int n = 500;
    T *out = sycl::malloc_shared<T>(n * count, q);
    q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) {
         T x = T(int(i) + 1) * T(0.015625), *o = out + i * count;
         EVAL(sycl, T, x, o);
         o[22] = std::sinh(x),
         o[23] = std::log10(x); // the std:: forms come from the device library
     }).wait();
    for (int i = 0; i < n; i++) {
        using L = long double;
        L x = L(i + 1) / 64, want[count];
        EVAL(std, L, x, want);
        want[22] = std::sinh(x), want[23] = std::log10(x);
        for (int k = 0; k < count; k++)
            CHECK(std::fabs(out[i * count + k] - want[k]) <=
                  tolerance * std::max(1.0L, std::fabs(want[k])));
    }
    sycl::free(out, q);
    return 0;
}

int main() {
    sycl::queue q;
    if (run<float>(q, 1e-5L))
        return 1;
    if (q.get_device().has(sycl::aspect::fp64) && run<double>(q, 1e-13L))
        return 1;
    return pass();
}
