// Order that comes from events alone: across queues, through host tasks, barriers and threads.
#include "check.hpp"

#include <thread>

constexpr int count = 1000;

static sycl::event step(sycl::queue &queue, unsigned *values, unsigned addend, sycl::event after) {
    return queue.parallel_for(count, after,
                              [=](sycl::id<1> i) { values[i] = values[i] * 3 + addend; });
}

static bool chain_is_in_order(sycl::queue first) {
    sycl::queue second(first.get_context(), first.get_device(), sycl::property::queue::in_order{});
    Arena arena(first);
    unsigned *values = arena.zeros<unsigned>(count), *copy = arena.zeros<unsigned>(count);
    unsigned wanted = 0;
    sycl::event last = first.prefetch(values, count * sizeof(unsigned));
    for (unsigned round = 1; round <= 30; round++) {
        last = step(round % 3 ? first : second, values, round, last);
        wanted = wanted * 3 + round;
        if (round % 5 == 0) {
            last = first.submit([&](sycl::handler &handler) {
                handler.depends_on(last);
                handler.host_task(
                    [=] { std::for_each_n(values, count, [](unsigned &x) { x ^= 0x55; }); });
            });
            wanted ^= 0x55;
        }
    }
    second.ext_oneapi_submit_barrier({last});
    second.copy(values, copy, count).wait();
    first.wait();
    return std::count(copy, copy + count, wanted) == count;
}

int main() {
    sycl::queue queue;
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] { CHECK(chain_is_in_order(queue)); });
    for (std::thread &thread : threads)
        thread.join();
    return pass();
}
