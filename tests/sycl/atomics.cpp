// Every atomic operation on every type, in global, local and generic memory, under contention.
#include "check.hpp"

using Space = sycl::access::address_space;

constexpr int group_size = 96, count = 20 * group_size;

enum Slot {
    SUM,
    DIFFERENCE,
    LEAST,
    GREATEST,
    RETRIED,
    SWAPPED,
    TAKEN,
    AND,
    OR,
    XOR,
    STORED,
    SLOTS
};

template <Space space, class T> static void update(T *slots, T value) {
    auto at = [=](Slot slot) {
        return sycl::atomic_ref<T, sycl::memory_order::acq_rel, sycl::memory_scope::device, space>(
            slots[slot]);
    };
    at(SUM).fetch_add(value, sycl::memory_order::relaxed);
    at(DIFFERENCE).fetch_sub(value);
    at(LEAST).fetch_min(value);
    at(GREATEST).fetch_max(value);
    T seen = at(RETRIED).load();
    while (!at(RETRIED).compare_exchange_weak(seen, seen + 2 * value)) {
    }
    at(TAKEN) += at(SWAPPED).exchange(value);
    at(STORED).store(42);
    if constexpr (std::is_integral_v<T>) {
        at(AND).fetch_and(value | 0x14);
        at(OR).fetch_or(value & 0x1111);
        at(XOR).fetch_xor(value);
    }
}

template <class T> static void verify(const T *slots, const T *first, const T *end) {
    const T start = 30, sum = std::accumulate(first, end, T(0));
    CHECK(slots[SUM] == start + sum && slots[DIFFERENCE] == start - sum);
    CHECK(slots[LEAST] == std::min(start, *std::min_element(first, end)));
    CHECK(slots[GREATEST] == std::max(start, *std::max_element(first, end)));
    CHECK(slots[RETRIED] == start + 2 * sum && slots[STORED] == 42);
    CHECK(slots[TAKEN] + slots[SWAPPED] == 2 * start + sum);
    if constexpr (std::is_integral_v<T>) {
        CHECK(slots[AND] == (std::accumulate(first, end, start, std::bit_and<T>()) | 0x14));
        CHECK(slots[OR] ==
              (start | (std::accumulate(first, end, T(0), std::bit_or<T>()) & 0x1111)));
        CHECK(slots[XOR] == std::accumulate(first, end, start, std::bit_xor<T>()));
    }
}

template <class T> static void run(sycl::queue &queue) {
    Arena arena(queue);
    T *values = arena.random<T>(count, -1000, 1000);
    T *global = arena.random<T>(SLOTS, 30, 30), *generic = arena.random<T>(SLOTS, 30, 30);
    T *by_group = arena.zeros<T>(count / group_size * SLOTS);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::local_accessor<T> local(SLOTS, handler);
            handler.parallel_for(sycl::nd_range<1>(count, group_size), [=](sycl::nd_item<1> item) {
                size_t lane = item.get_local_id(0);
                T value = values[item.get_global_id(0)];
                if (lane < SLOTS)
                    local[lane] = 30;
                sycl::group_barrier(item.get_group());
                update<Space::global_space>(global, value);
                update<Space::generic_space>(generic, value);
                update<Space::local_space>(&local[0], value);
                sycl::group_barrier(item.get_group());
                if (lane < SLOTS)
                    by_group[item.get_group(0) * SLOTS + lane] = local[lane];
            });
        })
        .wait();
    verify(global, values, values + count);
    verify(generic, values, values + count);
    for (int group = 0; group < count / group_size; group++)
        verify(by_group + group * SLOTS, values + group * group_size,
               values + (group + 1) * group_size);
}

// Each work-item gets a ticket of its own, also when all add the same amount to the same place.
static void hand_out_tickets(sycl::queue &queue) {
    Arena arena(queue);
    int *next = arena.zeros<int>(1);
    auto tickets = on_device(queue, count, [=](int i) {
        sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);
        sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> counter(
            *next);
        return i % 3 == 0 ? counter++ : count;
    });
    std::sort(tickets.begin(), tickets.end());
    for (int i = 0; i < count; i++)
        CHECK(tickets[i] == (i < count / 3 ? i : count));
}

int main() {
    sycl::queue queue;
    run<int>(queue);
    run<unsigned>(queue);
    run<long>(queue);
    run<unsigned long>(queue);
    run<float>(queue);
    run<double>(queue);
    hand_out_tickets(queue);
    return pass();
}
