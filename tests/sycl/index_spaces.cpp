// Every id and size of a work-item, in groups of awkward shapes and with global offsets.
#include "check.hpp"

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

template <int N> struct Place {
    sycl::id<N> global, local, group, offset;
    sycl::range<N> global_size, local_size, groups;
    int visits;
};

template <int N>
static void visit(sycl::queue &queue, sycl::range<N> groups, sycl::range<N> size,
                  sycl::id<N> offset) {
    Arena arena(queue);
    sycl::range<N> whole = groups * size;
    Place<N> *places = arena.zeros<Place<N>>(whole.size());
    queue
        .parallel_for(sycl::nd_range<N>(whole, size, offset),
                      [=](sycl::nd_item<N> item) {
                          Place<N> &place = places[item.get_global_linear_id()];
                          place = {item.get_global_id(),
                                   item.get_local_id(),
                                   item.get_group().get_group_id(),
                                   item.get_offset(),
                                   item.get_global_range(),
                                   item.get_local_range(),
                                   item.get_group_range(),
                                   place.visits + 1};
                      })
        .wait();
    for (size_t i = 0; i < whole.size(); i++) {
        const Place<N> &place = places[i];
        CHECK(place.visits == 1 && place.offset == offset && place.groups == groups);
        CHECK(place.global_size == whole && place.local_size == size);
        size_t rest = i;
        for (int axis = N - 1; axis >= 0; rest /= whole[axis--]) {
            size_t at = rest % whole[axis];
            CHECK(place.global[axis] == offset[axis] + at);
            CHECK(place.local[axis] == at % size[axis] && place.group[axis] == at / size[axis]);
        }
    }
}

// DPC++ never takes a kernel's offset back to zero, so the launches without one come first.
int main() {
    sycl::queue queue;
    visit<1>(queue, 3, 1, 0);
    visit<1>(queue, 5, 37, 1000);
    visit<1>(queue, 2, 256, size_t(1) << 30);
    visit<2>(queue, {70000, 1}, {1, 1}, {0, 0});
    visit<2>(queue, {3, 2}, {5, 7}, {0, 0});
    visit<2>(queue, {2, 3}, {2, 32}, {9, 100});
    visit<3>(queue, {1, 2, 3}, {16, 4, 1}, {0, 0, 0});
    visit<3>(queue, {2, 3, 2}, {3, 5, 2}, {1, 20, 300});
    return pass();
}
