// Each filter with each address mode, inside and outside a 3D image, by OpenCL's formulas.
#include "check.hpp"

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

using Address = sycl::addressing_mode;

constexpr int extents[] = {8, 4, 2};

struct Tap {
    int index;
    double weight;
};

static std::vector<Tap> taps(double at, int extent, Address mode, bool normalized, bool linear) {
    if (mode == Address::repeat)
        at -= std::floor(at);
    if (mode == Address::mirrored_repeat)
        at = std::fabs(at - 2 * std::rint(at / 2));
    at = at * (normalized ? extent : 1) - (linear ? 0.5 : 0);
    int first = std::floor(at);
    std::vector<Tap> result = {{first, 1}};
    if (linear)
        result = {{first, first + 1 - at}, {first + 1, at - first}};
    for (Tap &tap : result) {
        if (mode == Address::repeat)
            tap.index = (tap.index + extent) % extent;
        else if (mode != Address::clamp)
            tap.index = std::clamp(tap.index, 0, extent - 1);
        else if (tap.index < 0 || tap.index >= extent)
            tap = {0, 0};
    }
    return result;
}

static void run(sycl::queue &queue, Address mode, bool normalized, bool linear) {
    const int count = 500;
    Arena arena(queue);
    float *values = arena.random<float>(4 * 64, 0, 100);
    std::vector<float> texels(values, values + 4 * 64);
    sycl::float4 *places = arena.zeros<sycl::float4>(count),
                 *found = arena.zeros<sycl::float4>(count);
    const int *steps = arena.random<int>(3 * count, -40, 100);
    for (int i = 0; i < 3 * count; i++)
        places[i / 3][i % 3] = steps[i] / 64.f * (normalized ? 1 : extents[i % 3]);

    using Coordinates = sycl::coordinate_normalization_mode;
    sycl::sampler sampler(normalized ? Coordinates::normalized : Coordinates::unnormalized, mode,
                          linear ? sycl::filtering_mode::linear : sycl::filtering_mode::nearest);
    sycl::image<3> image(texels.data(), sycl::image_channel_order::rgba,
                         sycl::image_channel_type::fp32, {extents[0], extents[1], extents[2]});
    queue
        .submit([&](sycl::handler &handler) {
            auto source = image.get_access<sycl::float4, sycl::access::mode::read>(handler);
            handler.parallel_for(
                count, [=](sycl::id<1> i) { found[i] = source.read(places[i], sampler); });
        })
        .wait();

    for (int i = 0; i < count; i++) {
        auto along = [&](int axis) {
            return taps(places[i][axis], extents[axis], mode, normalized, linear);
        };
        for (int channel = 0; channel < 4; channel++) {
            double wanted = 0;
            for (Tap z : along(2))
                for (Tap y : along(1))
                    for (Tap x : along(0))
                        wanted += x.weight * y.weight * z.weight *
                                  values[((z.index * 4 + y.index) * 8 + x.index) * 4 + channel];
            CHECK(is_near(found[i][channel], wanted, 1e-5));
        }
    }
}

int main() {
    sycl::queue queue;
    for (bool linear : {false, true}) {
        for (Address mode : {Address::clamp_to_edge, Address::clamp}) {
            run(queue, mode, false, linear);
            run(queue, mode, true, linear);
        }
        run(queue, Address::repeat, true, linear);
        run(queue, Address::mirrored_repeat, true, linear);
    }
    return pass();
}
