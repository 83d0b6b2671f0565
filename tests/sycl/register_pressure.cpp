// The largest group, with more live values than a GPU has registers for at that size.
#include "check.hpp"

static uint64_t stir(uint64_t seed, int rounds) {
    constexpr int count = 48;
    uint64_t values[count], sum = 0;
    for (int k = 0; k < count; k++)
        values[k] = seed * (2 * k + 1) + k;
    for (int round = 0; round < rounds; round++)
        for (int k = 0; k < count; k++)
            values[k] = values[k] * 5 + (values[(k + 1) % count] >> 3);
    for (int k = 0; k < count; k++)
        sum ^= values[k];
    return sum;
}

int main() {
    sycl::queue queue;
    size_t size = queue.get_device().get_info<sycl::info::device::max_work_group_size>();
    uint64_t *sums = sycl::malloc_shared<uint64_t>(2 * size, queue);
    for (int rounds : {3, 7}) {
        queue.parallel_for(sycl::nd_range<1>(2 * size, size), [=](sycl::nd_item<1> item) {
            sums[item.get_global_id(0)] = stir(item.get_global_id(0), rounds);
        });
        queue.wait();
        for (size_t i = 0; i < 2 * size; i++)
            CHECK(sums[i] == stir(i, rounds));
    }
    sycl::free(sums, queue);
    return pass();
}
