// Barriers in loops, in branches and in called functions, with private state alive across them.
#include "check.hpp"

[[gnu::noinline]] static void exchange(sycl::nd_item<1> item, int *local, int partner, int &value) {
    local[item.get_local_id(0)] = value;
    sycl::group_barrier(item.get_group());
    value = local[partner];
    sycl::group_barrier(item.get_group());
}

static void bitonic_sort(sycl::queue &queue, Arena &arena, int size) {
    int *values = arena.random<int>(3 * size, -1000, 1000);
    std::vector<int> wanted(values, values + 3 * size);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::local_accessor<int> local(size, handler);
            handler.parallel_for(sycl::nd_range<1>(3 * size, size), [=](sycl::nd_item<1> item) {
                int lane = item.get_local_id(0), value = values[item.get_global_id(0)];
                for (int run = 2; run <= size; run *= 2) {
                    for (int step = run / 2; step > 0; step /= 2) {
                        int other = value;
                        exchange(item, &local[0], lane ^ step, other);
                        bool keeps_smaller = !(lane & run) == !(lane & step);
                        value = keeps_smaller ? std::min(value, other) : std::max(value, other);
                    }
                }
                values[item.get_global_id(0)] = value;
            });
        })
        .wait();
    for (int group = 0; group < 3; group++)
        std::sort(&wanted[group * size], &wanted[group * size] + size);
    CHECK(std::equal(wanted.begin(), wanted.end(), values));
}

// Groups take different numbers of barriers, and some leave before the first.
static void rotate_by_group(sycl::queue &queue, Arena &arena, int size) {
    const int groups = 7;
    int *results = arena.zeros<int>(groups * size);
    queue
        .parallel_for(sycl::nd_range<1>(groups * size, size),
                      [=](sycl::nd_item<1> item) {
                          auto &local =
                              *sycl::ext::oneapi::group_local_memory_for_overwrite<int[100]>(
                                  item.get_group());
                          int lane = item.get_local_id(0), group = item.get_group(0), value = lane;
                          if (group == 2)
                              return;
                          int history[groups] = {};
                          for (int round = 0; round <= group; round++) {
                              history[round] = value;
                              if (group % 2 == 1 || round % 2 == 0)
                                  exchange(item, local, (lane + 1) % size, value);
                          }
                          results[item.get_global_id(0)] =
                              1000 * value + history[lane % (group + 1)];
                      })
        .wait();
    for (int i = 0; i < groups * size; i++) {
        int lane = i % size, group = i / size;
        auto after = [&](int rounds) {
            return (lane + (group % 2 ? rounds : (rounds + 1) / 2)) % size;
        };
        CHECK(results[i] == (group == 2 ? 0 : 1000 * after(group + 1) + after(lane % (group + 1))));
    }
}

int main() {
    sycl::queue queue;
    Arena arena(queue);
    for (int size : {2, 32, 256})
        bitonic_sort(queue, arena, size);
    for (int size : {1, 13, 64, 100})
        rotate_by_group(queue, arena, size);
    return pass();
}
