// Conversions under every rounding mode, and saturating ones.
#include "maths_reference.hpp"

using Mode = sycl::rounding_mode;
using reference::Wide;

template <class T> static Wide widen(T value) {
    return std::conditional_t<std::is_same_v<T, sycl::half>, float, T>(value);
}

static Wide to_whole(Wide x, Mode mode) {
    if (mode == Mode::rte)
        return std::rint(x);
    return mode == Mode::rtz ? std::trunc(x) : mode == Mode::rtp ? std::ceil(x) : std::floor(x);
}

template <class To> static Wide rounded(Wide x, Mode mode) {
    using Limits = std::numeric_limits<To>;
    if (Limits::is_integer)
        return to_whole(x, mode) + 0;
    if (x == 0 || !std::isfinite(x))
        return x;
    int last_place = std::max(std::ilogb(x) + 1, Limits::min_exponent) - Limits::digits;
    Wide result = std::ldexp(to_whole(std::ldexp(x, -last_place), mode), last_place);
    Wide largest = widen(Limits::max());
    if (std::fabs(result) <= largest)
        return result;
    bool overflows = mode == Mode::rte || mode == (x > 0 ? Mode::rtp : Mode::rtn);
    return std::copysign(overflows ? reference::infinity : largest, x);
}

template <class To> static Wide saturated(Wide x) {
    using Limits = std::numeric_limits<To>;
    return std::isnan(x) ? 0 : std::clamp(x, Wide(Limits::min()), Wide(Limits::max()));
}

// Half of the numbers have few bits set, so that ties are common.
template <class T> static std::vector<T> samples() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values = {0, 1, Limits::lowest(), Limits::max()};
    if constexpr (!Limits::is_integer)
        values = reference::special_values<T>();
    std::mt19937_64 generator;
    while (values.size() < 8192) {
        int64_t bits = generator();
        if (values.size() % 2)
            bits = bits >> generator() % 64 << generator() % 64;
        int exponent = values.size() % 3 ? generator() % 100 : generator() % 400 - 150;
        if constexpr (Limits::is_integer)
            values.push_back(T(bits) >> generator() % (8 * sizeof(T)));
        else
            values.push_back(T(std::ldexp(Wide(bits), -exponent)));
    }
    return values;
}

#ifdef __SYCL_DEVICE_ONLY__
#define IN_EACH_MODE(name)                                                                         \
    {name##_rte(value), name##_rtz(value), name##_rtp(value), name##_rtn(value)}

// From an integer, `vec::convert` ignores the mode, so this names the SPIR-V instructions.
template <class To, class From> static std::array<To, 4> convert_integer(From value) {
    constexpr bool is_signed = std::is_signed_v<From>;
    if constexpr (sizeof(To) == 2 && is_signed)
        return IN_EACH_MODE(__spirv_ConvertSToF_Rhalf);
    else if constexpr (sizeof(To) == 2)
        return IN_EACH_MODE(__spirv_ConvertUToF_Rhalf);
    else if constexpr (sizeof(To) == 4 && is_signed)
        return IN_EACH_MODE(__spirv_ConvertSToF_Rfloat);
    else if constexpr (sizeof(To) == 4)
        return IN_EACH_MODE(__spirv_ConvertUToF_Rfloat);
    else if constexpr (is_signed)
        return IN_EACH_MODE(__spirv_ConvertSToF_Rdouble);
    else
        return IN_EACH_MODE(__spirv_ConvertUToF_Rdouble);
}
#endif

template <class To, class From> static std::array<To, 4> convert(From value) {
#ifdef __SYCL_DEVICE_ONLY__
    if constexpr (std::is_integral_v<From>)
        return convert_integer<To>(value);
#endif
    sycl::vec<From, 1> x(value);
    return {x.template convert<To, Mode::rte>()[0], x.template convert<To, Mode::rtz>()[0],
            x.template convert<To, Mode::rtp>()[0], x.template convert<To, Mode::rtn>()[0]};
}

template <class From, class To> static void run(sycl::queue &queue) {
    std::vector<From> inputs = samples<From>();
    if (std::is_integral_v<To>) {
        for (From &x : inputs)
            if (saturated<To>(std::floor(x)) != std::floor(x) || saturated<To>(x) != x)
                x = 0;
    }
    Arena arena(queue);
    const From *values = arena.copy(inputs);
    auto found = on_device(queue, inputs.size(), [=](int i) { return convert<To>(values[i]); });
    const Mode modes[] = {Mode::rte, Mode::rtz, Mode::rtp, Mode::rtn};
    for (size_t i = 0; i < inputs.size(); i++) {
        for (int mode = 0; mode < 4; mode++) {
            Wide wanted = rounded<To>(inputs[i], modes[mode]), got = widen(found[i][mode]);
            bool right = reference::ulps<double>(got, wanted) == 0;
            if (!right)
                std::printf("%s: %La in mode %d is %La\n", __PRETTY_FUNCTION__, widen(inputs[i]),
                            mode, got);
            CHECK(right);
        }
    }
}

// SYCL has no saturating conversion, so this names the SPIR-V instructions.
static void saturate(sycl::queue &queue) {
    Arena arena(queue);
    const float *floats = arena.copy(samples<float>());
    const double *doubles = arena.copy(samples<double>());
    const long *longs = arena.copy(samples<long>());
    auto found = on_device(queue, 8192, [=](int i) {
        std::array<long, 7> results{};
#ifdef __SYCL_DEVICE_ONLY__
        results = {__spirv_ConvertFToS_Rchar_sat_rte(floats[i]),
                   __spirv_ConvertFToU_Ruint_sat_rtp(floats[i]),
                   __spirv_ConvertFToS_Rlong_sat_rtn(doubles[i]),
                   __spirv_SConvert_Rshort_sat(longs[i]),
                   __spirv_UConvert_Ruchar_sat(uint64_t(longs[i])),
                   __spirv_SatConvertSToU_Ruint(longs[i]),
                   __spirv_SatConvertUToS_Rint(uint64_t(longs[i]))};
#else
        (void)floats, (void)doubles, (void)longs;
#endif
        return results;
    });
    for (int i = 0; i < 8192; i++) {
        CHECK(found[i][0] == saturated<signed char>(std::rint(floats[i])));
        CHECK(found[i][1] == saturated<unsigned>(std::ceil(floats[i])));
        CHECK(found[i][2] == saturated<long>(std::floor(doubles[i])));
        CHECK(found[i][3] == saturated<short>(longs[i]));
        CHECK(found[i][4] == saturated<unsigned char>(uint64_t(longs[i])));
        CHECK(found[i][5] == saturated<unsigned>(longs[i]));
        CHECK(found[i][6] == saturated<int>(uint64_t(longs[i])));
    }
}

template <class From, class... To> static void run_from(sycl::queue &queue) {
    (run<From, To>(queue), ...);
}

int main() {
    sycl::queue queue;
    run_from<float, sycl::half, double, int8_t, uint16_t, int32_t, uint64_t>(queue);
    run_from<double, sycl::half, float, uint32_t, int64_t>(queue);
    run_from<int16_t, sycl::half>(queue);
    run_from<int32_t, sycl::half, float>(queue);
    run_from<uint32_t, float, double>(queue);
    run_from<int64_t, sycl::half, float, double>(queue);
    run_from<uint64_t, sycl::half, float, double>(queue);
    saturate(queue);
    return pass();
}
