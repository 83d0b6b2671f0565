// Work-items that wait for each other: sub-groups of one group, groups, and a root group.
#include "check.hpp"

#include <sycl/ext/oneapi/experimental/root_group.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

template <sycl::memory_scope scope>
using Counter = sycl::atomic_ref<int, sycl::memory_order::acq_rel, scope>;

// The last sub-group goes first, and each hands on to the one before it.
void check_sub_groups_take_turns(sycl::queue &queue) {
    Arena arena(queue);
    int *turns = arena.zeros<int>(3 * 128);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::local_accessor<int> done(1, handler);
            handler.parallel_for(sycl::nd_range<1>(3 * 128, 128), [=](sycl::nd_item<1> item) {
                const sycl::sub_group own = item.get_sub_group();
                Counter<sycl::memory_scope::work_group> count(done[0]);
                if (item.get_group().leader())
                    count.store(0);
                sycl::group_barrier(item.get_group());
                const int turn = own.get_group_linear_range() - 1 - own.get_group_linear_id();
                if (own.leader()) {
                    while (count.load() != turn) {
                    }
                    count += 1;
                }
                sycl::group_barrier(item.get_group());
                turns[item.get_global_id(0)] = count.load() - own.get_group_linear_range() + 1;
            });
        })
        .wait();
    CHECK(std::accumulate(turns, turns + 3 * 128, 0) == 3 * 128);
}

// A barrier of the program's own making, over as many groups as there are compute units.
void check_groups_run_together(sycl::queue &queue) {
    const int groups = queue.get_device().get_info<sycl::info::device::max_compute_units>();
    Arena arena(queue);
    int *arrived = arena.zeros<int>(1), *seen = arena.zeros<int>(groups);
    queue
        .parallel_for(sycl::nd_range<1>(groups * 64, 64),
                      [=](sycl::nd_item<1> item) {
                          Counter<sycl::memory_scope::device> count(*arrived);
                          for (int round = 1; round <= 3; round++) {
                              if (item.get_group().leader()) {
                                  count += 1;
                                  while (count.load() < round * groups) {
                                  }
                                  seen[item.get_group(0)] += 1;
                              }
                              sycl::group_barrier(item.get_group());
                          }
                      })
        .wait();
    CHECK(std::accumulate(seen, seen + groups, 0) == 3 * groups);
}

struct Rotate {
    int *values;

    void operator()(sycl::nd_item<1> item) const {
        const auto root = item.ext_oneapi_get_root_group();
        const size_t own = root.get_local_id()[0], count = root.get_local_range()[0];
        for (int step = 0; step < 5; step++) {
            const int next = values[(own + 70) % count];
            sycl::group_barrier(root);
            values[own] = next;
            sycl::group_barrier(root);
        }
    }

    auto get(experimental::properties_tag) const {
        return experimental::properties{experimental::use_root_sync};
    }
};

void check_root_group_barrier(sycl::queue &queue) {
    const auto id = sycl::get_kernel_id<Rotate>();
    const auto bundle =
        sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {id});
    using Query = experimental::info::kernel_queue_specific::max_num_work_groups;
    const int groups = bundle.get_kernel(id).ext_oneapi_get_info<Query>(queue, sycl::range<1>(48), 0);
    CHECK(groups > 1);
    Arena arena(queue);
    const int count = groups * 48;
    int *values = arena.zeros<int>(count);
    std::iota(values, values + count, 0);
    for (int launch = 0; launch < 2; launch++)
        queue.parallel_for(sycl::nd_range<1>(count, 48), Rotate{values}).wait();
    for (int i = 0; i < count; i++)
        CHECK(values[i] == (i + 700) % count);
}

int main() {
    sycl::queue queue;
    check_sub_groups_take_turns(queue);
    check_groups_run_together(queue);
    check_root_group_barrier(queue);
    return pass();
}
