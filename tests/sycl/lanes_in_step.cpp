// Collectives in loops that the optimiser merges, or gives a second entry.
#include "check.hpp"

constexpr int items = 64, lanes = 16;

template <class Function> bool all_give(sycl::queue &queue, int wanted, Function function) {
    Arena arena(queue);
    int *results = arena.zeros<int>(items);
    queue
        .parallel_for(sycl::nd_range<1>(items, items),
                      [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(lanes)]] {
                          results[item.get_global_id(0)] = function(item);
                      })
        .wait();
    return std::count(results, results + items, wanted) == items;
}

// Each work-item skips its own zeros, and then the sub-group goes on together.
template <class Total> bool skips_zeros(sycl::queue &queue, const int *rows, Total total_of) {
    return all_give(queue, 3 * lanes, [=](sycl::nd_item<1> item) {
        const int *next = rows + 4 * item.get_global_id(0);
        int x, total;
        do {
            do
                x = *next++;
            while (x == 0);
            total = total_of(item.get_sub_group(), x);
        } while (total < 2 * lanes);
        return total;
    });
}

int main() {
    sycl::queue queue;
    Arena arena(queue);
    int *log = arena.zeros<int>(items), *trips = arena.copy<int>({4, 4});
    CHECK(all_give(queue, 6 * lanes, [=](sycl::nd_item<1> item) {
        int id = item.get_global_id(0), sum = 0, count = trips[0], period = trips[1];
        for (int trip = 0; trip < count; trip++) {
            sum += sycl::reduce_over_group(item.get_sub_group(), trip, sycl::plus<>());
            bool flushes = (trip + 1) % period == 0;
            if (flushes)
                sycl::group_barrier(item.get_group());
            if (flushes || id % 2)
                log[id] = sum;
        }
        return sum;
    }));

    int *rows = arena.zeros<int>(4 * items);
    for (int id = 0; id < items; id++) {
        rows[4 * id + id % 3] = 1;
        rows[4 * id + 3] = 3;
    }
    CHECK(skips_zeros(queue, rows, [](sycl::sub_group group, int x) {
        return sycl::reduce_over_group(group, x, sycl::plus<>());
    }));
    CHECK(skips_zeros(queue, rows, [](sycl::sub_group group, int x) {
        for (int distance = lanes / 2; distance > 0; distance /= 2)
            x += sycl::permute_group_by_xor(group, x, distance);
        return x;
    }));
    CHECK(skips_zeros(queue, rows, [](sycl::sub_group group, int x) {
        return x * int(sycl::ext::oneapi::group_ballot(group).count());
    }));
    return pass();
}
