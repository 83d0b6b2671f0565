// Constant tables, and device globals that last from one kernel to the next.
#include "check.hpp"

namespace oneapi = sycl::ext::oneapi::experimental;

struct Element {
    const char *name;
    float mass;
    unsigned char shells[3];
};

static constexpr Element elements[] = {
    {"hydrogen", 1, {1}}, {"carbon", 12, {2, 4}}, {"sodium", 23, {2, 8, 1}}};
static constexpr short primes[2][4] = {{2, 3, 5, 7}, {11, 13, 17, 19}};

oneapi::device_global<int[16]> counters;
oneapi::device_global<long, decltype(oneapi::properties(oneapi::device_image_scope))> total;

int main() {
    sycl::queue queue{sycl::property::queue::in_order{}};
    CHECK(agrees_with_host(queue, 100, [](int i) {
        const Element &element = elements[i % 3];
        return element.name[i % 6] + element.mass * element.shells[i / 3 % 3] +
               primes[i % 2][i / 2 % 4];
    }));

    int values[16];
    queue.copy(counters, values).wait();
    CHECK(std::count(values, values + 16, 0) == 16);
    std::iota(values, values + 16, 100);
    queue.copy(values, counters);
    for (int round = 0; round < 3; round++)
        queue.parallel_for(16, [](sycl::id<1> i) { counters[i] += i; });
    queue.copy(counters, values).wait();
    for (int i = 0; i < 16; i++)
        CHECK(values[i] == 100 + 4 * i);

    long sum = 1L << 40;
    queue.copy(&sum, total);
    for (int round = 0; round < 3; round++)
        queue.single_task([] { total.get() += counters[15]; });
    queue.copy(total, &sum).wait();
    CHECK(sum == (1L << 40) + 3 * 160);
    return pass();
}
