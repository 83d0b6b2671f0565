// Every group updates the same row of counters, which a CPU exchanges several at a time.
#include "check.hpp"

template <class T> static auto atomic(T &word) {
    return sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device,
                            sycl::access::address_space::global_space>(word);
}

// The row starts `offset` counters into its allocation, and only the first `used` are updated.
template <class T> static void count(sycl::queue &queue, int offset, int used) {
    constexpr int width = 64, groups = 2000;
    Arena arena(queue);
    T *sums = arena.zeros<T>(width + 4) + offset, *peaks = arena.zeros<T>(width + 4) + offset;
    T *tickets = arena.zeros<T>(groups * width);
    queue.parallel_for(sycl::nd_range<1>(groups * width, width), [=](sycl::nd_item<1> item) {
        int column = item.get_local_id(0), id = item.get_global_id(0);
        if (column >= used)
            return;
        // Odd groups go backwards, so their atomics are single ones that race with the others.
        int mirrored = used - 1 - column;
        if (item.get_group(0) % 2)
            tickets[mirrored * groups + id / width] = atomic(sums[mirrored]).fetch_add(mirrored + 1);
        else
            tickets[column * groups + id / width] = atomic(sums[column]).fetch_add(column + 1);
        atomic(peaks[column]).fetch_max(id);
    }).wait();
    for (int column = -offset; column < width + 4 - offset; column++) {
        bool is_used = column >= 0 && column < used;
        CHECK(sums[column] == T(is_used ? groups * (column + 1) : 0));
        CHECK(peaks[column] == T(is_used ? (groups - 1) * width + column : 0));
    }
    for (int column = 0; column < used; column++) {
        T *own = tickets + column * groups;
        std::sort(own, own + groups);
        for (int turn = 0; turn < groups; turn++)
            CHECK(own[turn] == T(turn * (column + 1)));
    }
}

int main() {
    sycl::queue queue;
    for (auto [offset, used] : {std::pair{0, 64}, {1, 64}, {2, 64}, {0, 37}}) {
        count<int>(queue, offset, used);
        count<unsigned long>(queue, offset, used);
        count<float>(queue, offset, used);
        count<double>(queue, offset, used);
    }
    return pass();
}
