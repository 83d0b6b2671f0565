// The geometric and common functions, and the quick forms of the maths functions.
#include "check.hpp"

// The host runs the same expressions with its own library.
template <class Function>
static void compare(sycl::queue &queue, double tolerance, Function function) {
    auto found = on_device(queue, 200, function);
    for (int i = 0; i < 200; i++) {
        auto wanted = function(i);
        for (size_t k = 0; k < wanted.size(); k++)
            CHECK(is_near(found[i][k], wanted[k], tolerance));
    }
}

template <class T> static std::array<T, 14> shapes(int i) {
    sycl::vec<T, 4> a(i % 7 - 3, i % 5 + 1, i * T(0.25), -2), b(1, i % 3, 4 - i % 9, T(0.5));
    sycl::vec<T, 3> a3(a.x(), a.y(), a.z()), b3(b.x(), b.y(), b.z());
    sycl::vec<T, 2> a2(a.x(), a.y());
    T t = i * T(0.0078125);
    return {sycl::dot(a, b),
            sycl::length(a),
            sycl::length(a.x()),
            sycl::distance(a3, b3),
            sycl::normalize(a2).y(),
            sycl::normalize(a).w(),
            sycl::cross(a3, b3)[i % 3],
            sycl::cross(a, b)[i % 4],
            sycl::clamp(a, T(-1), T(2))[i % 4],
            sycl::mix(a, b, t / 2)[i % 4],
            sycl::smoothstep(T(0.25), T(1.25), t),
            sycl::min(a, b)[i % 4],
            sycl::max(a, T(1))[i % 4],
            sycl::mad(t, t, a.x())};
}

static std::array<float, 14> quick_forms(int i) {
    float x = 0.125f + i * 0.005f;
    sycl::float3 v(x, 1, -2 * x);
    namespace half = sycl::half_precision;
    namespace native = sycl::native;
    return {native::sin(x),
            native::exp(x),
            native::log2(x),
            native::powr(x, 1.5f),
            native::rsqrt(x),
            native::recip(x),
            native::divide(3.f, x),
            half::tan(x),
            half::exp10(x),
            half::sqrt(x),
            half::divide(3.f, x),
            sycl::fast_length(v),
            sycl::fast_distance(v, v * x),
            sycl::fast_normalize(v).z()};
}

int main() {
    sycl::queue queue;
    compare(queue, 1e-6, [](int i) { return shapes<float>(i); });
    compare(queue, 1e-14, [](int i) { return shapes<double>(i); });
    compare(queue, 1e-3, [](int i) { return quick_forms(i); });

    // The squares of these overflow or vanish.
    Arena arena(queue);
    float *sizes = arena.copy<float>({0x1p100f, 0x1p-100f});
    auto found = on_device(queue, 2, [=](int i) {
        sycl::float2 v(3 * sizes[i], -4 * sizes[i]);
        return sycl::float2(sycl::length(v), sycl::normalize(v).y());
    });
    for (int i = 0; i < 2; i++)
        CHECK(is_near(found[i].x() / sizes[i], 5, 1e-6) && is_near(found[i].y(), -0.8, 1e-6));
    return pass();
}
