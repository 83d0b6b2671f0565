// Images of one to three dimensions: reads, writes and queries, in each channel type.
#include "check.hpp"

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

using Type = sycl::image_channel_type;
using Order = sycl::image_channel_order;

template <int N> static auto coordinates(sycl::id<N> at) {
    if constexpr (N == 1)
        return int(at[0]);
    else if constexpr (N == 2)
        return sycl::int2(at[0], at[1]);
    else
        return sycl::int4(at[0], at[1], at[2], 0);
}

// Reads an image of `Stored` channels as `Texel`, and writes twice each texel to another.
template <class Stored, class Texel, int N, class Decode, class Double>
static void run(Type type, sycl::range<N> size, int low, int high, Decode decode, Double doubled) {
    sycl::queue queue;
    Arena arena(queue);
    size_t count = size.size();
    Stored *values = arena.random<Stored>(4 * count, low, high);
    std::vector<Stored> input(values, values + 4 * count), output(4 * count);
    Texel *seen = arena.zeros<Texel>(count);
    {
        sycl::image<N> source(input.data(), Order::rgba, type, size);
        sycl::image<N> target(output.data(), Order::rgba, type, size);
        queue
            .submit([&](sycl::handler &handler) {
                auto from = source.template get_access<Texel, sycl::access::mode::read>(handler);
                auto to = target.template get_access<Texel, sycl::access::mode::write>(handler);
                handler.parallel_for(size, [=](sycl::item<N> item) {
                    size_t i = 0;
                    for (int axis = N - 1; axis >= 0; axis--)
                        i = i * from.get_range()[axis] + item[axis];
                    seen[i] = from.read(coordinates(item.get_id()));
                    to.write(coordinates(item.get_id()), seen[i] + seen[i]);
                });
            })
            .wait();
    }
    for (size_t i = 0; i < 4 * count; i++) {
        CHECK(is_near(seen[i / 4][i % 4], decode(input[i]), 1e-6));
        CHECK(output[i] == doubled(input[i]));
    }
}

template <class Stored, class Texel, int N>
static void run_integers(Type type, sycl::range<N> size) {
    using Limits = std::numeric_limits<Stored>;
    int low = std::max<long>(Limits::min(), -100000), high = std::min<long>(Limits::max(), 100000);
    run<Stored, Texel>(
        type, size, low, high, [](long x) { return x; },
        [](long x) { return std::clamp<long>(2 * x, Limits::min(), Limits::max()); });
}

template <class Stored, int N> static void run_normalized(Type type, sycl::range<N> size) {
    using Limits = std::numeric_limits<Stored>;
    int high = Limits::max(), low = Limits::min();
    run<Stored, sycl::float4>(
        type, size, low, high, [=](int x) { return std::max(-1.0, double(x) / high); },
        [=](int x) { return std::clamp(2 * x, low, high); });
}

template <class Stored, int N> static void run_floats(Type type, sycl::range<N> size) {
    run<Stored, sycl::float4>(
        type, size, -1000, 1000, [](float x) { return x; }, [](float x) { return 2 * x; });
}

int main() {
    sycl::range<1> line(70);
    sycl::range<2> plane(19, 6);
    sycl::range<3> volume(5, 4, 3);
    run_integers<uint8_t, sycl::uint4>(Type::unsigned_int8, plane);
    run_integers<uint16_t, sycl::uint4>(Type::unsigned_int16, plane);
    run_integers<uint32_t, sycl::uint4>(Type::unsigned_int32, volume);
    run_integers<int8_t, sycl::int4>(Type::signed_int8, line);
    run_integers<int16_t, sycl::int4>(Type::signed_int16, plane);
    run_integers<int32_t, sycl::int4>(Type::signed_int32, plane);
    run_normalized<uint8_t>(Type::unorm_int8, plane);
    run_normalized<uint16_t>(Type::unorm_int16, line);
    run_normalized<int8_t>(Type::snorm_int8, volume);
    run_normalized<int16_t>(Type::snorm_int16, plane);
    run_floats<sycl::half>(Type::fp16, plane);
    run_floats<float>(Type::fp32, volume);
    return pass();
}
