// Reductions, scans, broadcasts and votes over work-groups and sub-groups, whole or partial.
#include "check.hpp"

template <class T> struct Outcome {
    int lane, size;
    T reduced, inclusive, exclusive, last;
    bool any, all;
};

template <class T, class Group, class Operation>
static Outcome<T> collect(Group group, T value, Operation operation) {
    int size = group.get_local_linear_range();
    return {int(group.get_local_linear_id()),
            size,
            sycl::reduce_over_group(group, value, operation),
            sycl::inclusive_scan_over_group(group, value, operation),
            sycl::exclusive_scan_over_group(group, value, operation),
            sycl::group_broadcast(group, value, size - 1),
            sycl::any_of_group(group, value == T(2)),
            sycl::all_of_group(group, value != T(1))};
}

template <class T, class Operation>
static void verify(const Outcome<T> &outcome, const T *own, Operation operation) {
    const T *first = own - outcome.lane, *end = first + outcome.size;
    T identity = sycl::known_identity_v<Operation, T>;
    CHECK(outcome.reduced == std::accumulate(first, end, identity, operation));
    CHECK(outcome.inclusive == std::accumulate(first, own + 1, identity, operation));
    // Fast maths leaves an infinite identity undefined.
    if (outcome.lane > 0 || std::is_integral_v<T>)
        CHECK(outcome.exclusive == std::accumulate(first, own, identity, operation));
    CHECK(outcome.last == end[-1]);
    CHECK(outcome.any == (std::count(first, end, T(2)) > 0));
    CHECK(outcome.all == (std::count(first, end, T(1)) == 0));
}

template <class T, template <class> class Operation> static void run(int low, int high) {
    sycl::queue queue;
    Arena arena(queue);
    for (sycl::range<2> size : {sycl::range<2>(1, 1), {1, 45}, {4, 32}}) {
        size_t count = 3 * size.size();
        T *values = arena.random<T>(count, low, high);
        Outcome<T> *outcomes = arena.zeros<Outcome<T>>(2 * count);
        sycl::nd_range<2> range({3 * size[0], size[1]}, size);
        queue
            .parallel_for(range,
                          [=](sycl::nd_item<2> item) {
                              size_t i = item.get_global_linear_id();
                              outcomes[2 * i] =
                                  collect(item.get_group(), values[i], Operation<T>());
                              outcomes[2 * i + 1] =
                                  collect(item.get_sub_group(), values[i], Operation<T>());
                          })
            .wait();
        for (size_t i = 0; i < 2 * count; i++)
            verify(outcomes[i], &values[i / 2], Operation<T>());
    }
}

int main() {
    run<int, sycl::plus>(-100, 100);
    run<signed char, sycl::minimum>(-128, 127);
    run<unsigned short, sycl::maximum>(0, 65535);
    run<unsigned long, sycl::multiplies>(1, 3);
    run<long, sycl::bit_xor>(-1000, 1000);
    run<unsigned, sycl::bit_and>(-3, -1);
    run<bool, sycl::logical_or>(0, 1);
    run<sycl::half, sycl::plus>(-8, 8);
    run<float, sycl::maximum>(-100, 100);
    run<double, sycl::plus>(-100, 100);
    return pass();
}
