// Collectives over parts of a sub-group: the lanes that took a branch, and clusters of four.
#include "check.hpp"

#include <sycl/ext/oneapi/experimental/ballot_group.hpp>
#include <sycl/ext/oneapi/experimental/fixed_size_group.hpp>

namespace oneapi = sycl::ext::oneapi::experimental;

struct Part {
    int rank, size, sum, before, leaders, lasts;
    bool leads, any;
};

template <class Group> static Part collect(Group group, int value) {
    int size = group.get_local_linear_range();
    return {int(group.get_local_linear_id()),
            size,
            sycl::reduce_over_group(group, value, sycl::plus<int>()),
            sycl::exclusive_scan_over_group(group, value, sycl::plus<int>()),
            sycl::group_broadcast(group, value),
            sycl::select_from_group(group, value, size - 1),
            group.leader(),
            sycl::any_of_group(group, value > 90)};
}

// `belongs` tells which work-items share a part with work-item `own`.
template <class Belongs>
static void verify(const Part &part, const int *values, int count, int own, Belongs belongs) {
    std::vector<int> members;
    for (int i = 0; i < count; i++) {
        if (i == own)
            CHECK(part.rank == int(members.size()) && part.leads == members.empty());
        if (belongs(i))
            members.push_back(values[i]);
    }
    CHECK(part.size == int(members.size()));
    CHECK(part.sum == std::accumulate(members.begin(), members.end(), 0));
    CHECK(part.before == std::accumulate(members.begin(), members.begin() + part.rank, 0));
    CHECK(part.leaders == members.front() && part.lasts == members.back());
    CHECK(part.any == (*std::max_element(members.begin(), members.end()) > 90));
}

int main() {
    sycl::queue queue;
    Arena arena(queue);
    const int count = 128;
    int *values = arena.random<int>(count, 0, 99), *widths = arena.zeros<int>(count);
    Part *branches = arena.zeros<Part>(count), *clusters = arena.zeros<Part>(count);
    queue
        .parallel_for(sycl::nd_range<1>(count, 64),
                      [=](sycl::nd_item<1> item) {
                          int i = item.get_global_id(0);
                          sycl::sub_group group = item.get_sub_group();
                          widths[i] = group.get_local_linear_range();
                          clusters[i] = collect(oneapi::get_fixed_size_group<4>(group), values[i]);
                          branches[i] = collect(oneapi::get_ballot_group(group, values[i] % 3 == 0),
                                                values[i]);
                      })
        .wait();
    for (int i = 0; i < count; i++) {
        verify(clusters[i], values, count, i, [&](int j) { return j / 4 == i / 4; });
        verify(branches[i], values, count, i, [&](int j) {
            return j / widths[i] == i / widths[i] && (values[j] % 3 == 0) == (values[i] % 3 == 0);
        });
    }
    return pass();
}
