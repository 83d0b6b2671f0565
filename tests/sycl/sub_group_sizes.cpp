// Each sub-group size that the device offers: ids, shuffles of many types, ballots, barriers and sums.
#include "check.hpp"

struct Lane {
    unsigned id, size, largest, group, groups, ballot;
    char rotated;
    double reversed;
    sycl::int3 flipped;
    int neighbour, sum, before;
};

template <int width> static void run(sycl::queue &queue) {
    auto offered = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
    if (std::count(offered.begin(), offered.end(), width) == 0)
        return;
    constexpr unsigned size = 70;
    Arena arena(queue);
    Lane *lanes = arena.zeros<Lane>(2 * size);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::local_accessor<int> local(size, handler);
            handler.parallel_for(
                sycl::nd_range<1>(2 * size, size),
                [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(width)]] {
                    sycl::sub_group group = item.get_sub_group();
                    int i = item.get_global_id(0);
                    Lane lane{group.get_local_linear_id(), group.get_local_linear_range(),
                              unsigned(group.get_max_local_range()[0]), group.get_group_linear_id(),
                              group.get_group_linear_range()};
                    sycl::ext::oneapi::group_ballot(group, i % 3 == 0).extract_bits(lane.ballot);
                    lane.rotated =
                        sycl::select_from_group(group, char(i), (lane.id + 1) % lane.size);
                    lane.reversed =
                        sycl::select_from_group(group, i * 0.5, lane.size - 1 - lane.id);
                    lane.flipped = sycl::permute_group_by_xor(group, sycl::int3(i, -i, 7), 1);
                    local[item.get_local_id(0)] = i;
                    sycl::group_barrier(group);
                    lane.neighbour = local[item.get_local_id(0) ^ 1];
                    // Sub-groups that share a warp part ways here.
                    if (lane.group % 2)
                        lane.sum = sycl::reduce_over_group(group, i, sycl::plus<>());
                    else
                        lane.before = sycl::exclusive_scan_over_group(group, i, sycl::plus<>());
                    lanes[i] = lane;
                });
        })
        .wait();
    for (int i = 0; i < int(2 * size); i++) {
        const Lane &lane = lanes[i];
        CHECK(lane.largest == width && lane.groups == (size + width - 1) / width);
        CHECK(lane.id == i % size % width && lane.group == i % size / width);
        CHECK(lane.size == std::min<unsigned>(width, size - lane.group * width));
        unsigned first = i - lane.id, ballot = 0;
        for (unsigned id = 0; id < lane.size; id++)
            ballot |= unsigned((first + id) % 3 == 0) << id;
        CHECK(lane.ballot == ballot);
        CHECK(lane.rotated == char(first + (lane.id + 1) % lane.size));
        CHECK(lane.reversed == (first + lane.size - 1 - lane.id) * 0.5);
        CHECK(lane.flipped.x() == (i ^ 1) && lane.flipped.y() == -(i ^ 1) && lane.flipped.z() == 7);
        CHECK(lane.neighbour == (i ^ 1));
        auto sum_of = [=](int count) { return int(count * first) + count * (count - 1) / 2; };
        CHECK(lane.group % 2 ? lane.sum == sum_of(lane.size) : lane.before == sum_of(lane.id));
    }
}

// SYCL does not promise this, but ports from CUDA rely on it.
void run_with_no_required_size(sycl::queue& queue) {
    int* sums = sycl::malloc_shared<int>(64, queue);
    queue
        .parallel_for(sycl::nd_range<1>(64, 64),
                      [=](sycl::nd_item<1> item) {
                          sums[item.get_global_id(0)] =
                              sycl::reduce_over_group(item.get_sub_group(), 1, sycl::plus<>());
                      })
        .wait();
    CHECK(sums[0] == 32 && sums[63] == 32);
    sycl::free(sums, queue);
}

int main() {
    sycl::queue queue;
    CHECK(!queue.get_device().get_info<sycl::info::device::sub_group_sizes>().empty());
    run<4>(queue);
    run<8>(queue);
    run<16>(queue);
    run<32>(queue);
    run_with_no_required_size(queue);
    return pass();
}
