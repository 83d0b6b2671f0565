// The C++ library in kernels: complex numbers, <cmath>, <cstring>, and the compiler's own builtins.
#include "check.hpp"

#include <complex>

template <class T> static std::array<std::complex<T>, 8> analyse(int i) {
    std::complex<T> z(T(i % 10 + 1) / 4, T(i / 10 - 5) / 4), w(T(0.5), T(-1.25));
    T x = z.real();
    int exponent;
    T fraction = std::frexp(x, &exponent);
    return {z * w,
            z / w,
            std::exp(z),
            std::sqrt(z),
            std::log(z),
            {std::abs(z), std::arg(z)},
            {std::cosh(x) + std::atan(x), std::pow(x, z.imag()) + std::erfc(x)},
            {fraction + exponent, std::round(x) + std::fmin(x, z.imag()) + std::acos(x / 4)}};
}

template <class T> static void check_analysis(sycl::queue &queue, double tolerance) {
    auto found = on_device(queue, 100, [](int i) { return analyse<T>(i); });
    for (int i = 0; i < 100; i++) {
        auto wanted = analyse<double>(i);
        for (size_t k = 0; k < wanted.size(); k++) {
            CHECK(is_near(found[i][k].real(), wanted[k].real(), tolerance));
            CHECK(is_near(found[i][k].imag(), wanted[k].imag(), tolerance));
        }
    }
}

static int edit_text(int i) {
    char text[40], copy[40];
    std::memset(text, 'a' + i % 3, sizeof text);
    std::memcpy(text + i % 7, "the quick brown fox jumps", i % 26);
    std::memcpy(copy, text, sizeof text);
    __builtin_memmove(copy + 3, copy, i % 30);
    std::memset(copy + 1, 'z', i % 4);
    int order = std::memcmp(text, copy, i % 40);
    return (order > 0) - (order < 0) + 4 * copy[i * 7 % 40];
}

static std::array<uint64_t, 8> twiddle(int i) {
    uint32_t x = (i + 1) * 2654435761u, sum, product;
    uint64_t wide = uint64_t(x) * x;
    bool carries = __builtin_add_overflow(x, 0x80000000u, &sum);
    bool overflows = __builtin_mul_overflow(x, uint32_t(i % 4), &product);
    return {__builtin_bswap32(x),
            __builtin_bswap64(wide),
            __builtin_bitreverse32(x),
            __builtin_rotateleft32(x, i),
            uint64_t(__builtin_clzll(wide) + __builtin_ctz(x) + __builtin_popcountll(wide)),
            uint64_t(sum) << 1 | carries,
            uint64_t(product) << 1 | overflows,
            uint64_t(std::abs(int(x) >> 1))};
}

// Most of these reach the driver as imports of LLVM's intrinsics.
static std::array<long, 7> use_intrinsics(int i) {
    using Ints = int __attribute__((ext_vector_type(4)));
    int x = i * 2654435761u, sum, exponent;
    bool overflows = __builtin_add_overflow(x, 1 << 30, &sum);
    float fraction = __builtin_frexpf(i + 1, &exponent);
    return {overflows,
            sum,
            __builtin_elementwise_add_sat(x, 1 << 30),
            __builtin_rotateright32(x, i),
            __builtin_reduce_max(Ints{x, i, sum, -i}),
            long(fraction * 1024) + exponent,
            long(__builtin_elementwise_maximum(i - 100.0f, 7.0f))};
}

int main() {
    sycl::queue queue;
    check_analysis<float>(queue, 1e-4);
    check_analysis<double>(queue, 1e-12);
    CHECK(agrees_with_host(queue, 300, [](int i) { return edit_text(i); }));
    CHECK(agrees_with_host(queue, 300, [](int i) { return twiddle(i); }));
    CHECK(agrees_with_host(queue, 300, [](int i) { return use_intrinsics(i); }));
    return pass();
}
