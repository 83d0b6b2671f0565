// Vectors of every size: arithmetic, comparisons, swizzles, reinterpretation, loads and stores.
#include "check.hpp"

template <class T> static auto in_generic(T *pointer) {
    using sycl::access::address_space, sycl::access::decorated;
    return sycl::multi_ptr<T, address_space::generic_space, decorated::no>(pointer);
}

// The operands start one element into their allocation, so they lack a vector's alignment.
template <class T, int N> static void run(sycl::queue &queue) {
    const int count = 50;
    Arena arena(queue);
    const T *a = arena.random<T>(count * N + 1, 0, 10) + 1, *b = arena.random<T>(count * N, 1, 10);
    T *output = arena.zeros<T>(count * N + 2) + 1;
    auto votes = on_device(queue, count, [=](int i) {
        sycl::vec<T, N> x, y;
        x.load(i, in_generic(a));
        y.load(i, in_generic(b));
        auto smaller = x < y;
        sycl::vec<T, N> result = sycl::select(x * y + T(3), sycl::max(x, y) - x, smaller);
        result[i % N] += x[(i + 1) % N];
        result.store(i, in_generic(output));
        return sycl::any(smaller) + 2 * sycl::all(smaller);
    });
    for (int i = 0; i < count; i++) {
        int smaller = 0;
        for (int at = i * N; at < (i + 1) * N; at++) {
            T extra = at % N == i % N ? a[i * N + (i + 1) % N] : T(0);
            CHECK(output[at] == T((a[at] < b[at] ? b[at] - a[at] : a[at] * b[at] + 3) + extra));
            smaller += a[at] < b[at];
        }
        CHECK(votes[i] == (smaller > 0) + 2 * (smaller == N));
    }
    CHECK(output[-1] == 0 && output[count * N] == 0);
}

int main() {
    sycl::queue queue;
    run<uint8_t, 3>(queue);
    run<int8_t, 16>(queue);
    run<int16_t, 8>(queue);
    run<uint32_t, 2>(queue);
    run<int64_t, 3>(queue);
    run<sycl::half, 4>(queue);
    run<float, 3>(queue);
    run<float, 16>(queue);
    run<double, 8>(queue);

    CHECK(agrees_with_host(queue, 100, [](int i) {
        sycl::int4 v(i, i * i, -i, 7);
        sycl::int8 wide(v, sycl::int4(v.swizzle<3, 3, 1, 0>()));
        wide.swizzle<7, 0>() = sycl::int2(v.lo()) << 3;
        sycl::int4 mixed = sycl::int4(wide.even()) ^ sycl::int4(wide.odd());
        auto bytes = mixed.as<sycl::uchar16>();
        auto longs = (bytes + uint8_t(i)).as<sycl::ulong2>();
        return longs.x() * 3 + longs.y() + bytes[i % 16];
    }));
    return pass();
}
