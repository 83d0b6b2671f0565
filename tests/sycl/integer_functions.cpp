// The integer functions and operators at every width, against 128-bit arithmetic.
#include "check.hpp"

using Wide = __int128;

constexpr int results = 21;

template <class T> static std::array<T, results> compute(T x, T y, T z) {
    bool divides = y != 0 && y != T(-1);
    int shift = y & (8 * sizeof(T) - 1);
    return {sycl::add_sat(x, y),
            sycl::sub_sat(x, y),
            sycl::mad_sat(x, y, z),
            sycl::hadd(x, y),
            sycl::rhadd(x, y),
            sycl::mul_hi(x, y),
            sycl::mad_hi(x, y, z),
            T(sycl::abs(T(x | 1))),
            T(sycl::abs_diff(T(x / 2), T(y / 2))),
            sycl::min(x, y),
            sycl::max(x, y),
            sycl::clamp(x, std::min(y, z), std::max(y, z)),
            sycl::rotate(x, y),
            sycl::clz(x),
            sycl::ctz(x),
            sycl::popcount(x),
            sycl::bitselect(x, y, z),
            T(divides ? x / y : 0),
            T(divides ? x % y : 0),
            T(x >> shift),
            T(x / 7)};
}

template <class T> static std::array<T, results> expect(Wide x, Wide y, Wide z) {
    using Limits = std::numeric_limits<T>;
    constexpr int bits = 8 * sizeof(T);
    auto saturate = [](Wide value) {
        return T(std::clamp<Wide>(value, Limits::min(), Limits::max()));
    };
    // Only a product of two unsigned longs can overflow, and then it keeps the right bits.
    Wide product;
    bool huge = __builtin_mul_overflow(x, y, &product);
    bool divides = y != 0 && y != T(-1);
    int shift = y & (bits - 1);
    unsigned __int128 pattern = std::make_unsigned_t<T>(x);
    int leading = 0, trailing = 0;
    while (leading < bits && !(pattern >> (bits - 1 - leading) & 1))
        leading++;
    while (trailing < bits && !(pattern >> trailing & 1))
        trailing++;
    return {saturate(x + y),
            saturate(x - y),
            huge || product >> 100 > 0 ? Limits::max() : saturate(product + z),
            T((x + y) >> 1),
            T((x + y + 1) >> 1),
            T(product >> bits),
            T((product >> bits) + z),
            T(x < 0 ? -(x | 1) : x | 1),
            T(std::max(x, y) / 2 - std::min(x, y) / 2),
            T(std::min(x, y)),
            T(std::max(x, y)),
            T(std::clamp(x, std::min(y, z), std::max(y, z))),
            T(pattern << shift | pattern >> (bits - shift)),
            T(leading),
            T(trailing),
            T(__builtin_popcountll(pattern)),
            T((x & ~z) | (y & z)),
            T(divides ? x / y : 0),
            T(divides ? x % y : 0),
            T(x >> shift),
            T(x / 7)};
}

template <class T> static void run(sycl::queue &queue) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> samples = {
        0, 1, 2, T(-1), T(-2), Limits::min(), Limits::max(), Limits::max() / 2};
    std::mt19937_64 generator;
    while (samples.size() < 16)
        samples.push_back(T(generator()) >> samples.size() % 2 * 4 * sizeof(T));
    Arena arena(queue);
    const T *values = arena.copy(samples);
    auto found = on_device(queue, 4096, [=](int i) {
        return compute(values[i % 16], values[i / 16 % 16], values[i / 256]);
    });
    for (int i = 0; i < 4096; i++) {
        long x = values[i % 16], y = values[i / 16 % 16], z = values[i / 256];
        auto wanted = expect<T>(T(x), T(y), T(z));
        int right =
            std::mismatch(wanted.begin(), wanted.end(), found[i].begin()).first - wanted.begin();
        if (right < results)
            std::printf("%s: result %d of %ld, %ld, %ld\n", __PRETTY_FUNCTION__, right, x, y, z);
        CHECK(right == results);
    }
}

template <class... Types> static void run_all(sycl::queue &queue) {
    (run<Types>(queue), ...);
}

int main() {
    sycl::queue queue;
    run_all<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(queue);
    CHECK(agrees_with_host(queue, 256, [](int i) {
        return std::array<int64_t, 5>{sycl::upsample(int8_t(i), uint8_t(3 * i)),
                                      sycl::upsample(uint16_t(i * 255), uint16_t(-i)),
                                      sycl::upsample(100 - i, uint32_t(-i)),
                                      sycl::mul24(i - 128, 70000), sycl::mad24(i + 0u, 70000u, 5u)};
    }));
    return pass();
}
