// Races within a kernel.

PROGRAM(missing_barrier) {
    int *out = fresh(queue);
    with_tile(queue, GROUPS, [=](Item item, int *tile) {
        int i = item.get_local_id(0);
        tile[i] = i; // earlier missing_barrier
        out[item.get_global_id(0)] = tile[i % 32]; // missing_barrier
    });
}

PROGRAM(missing_second_barrier) {
    int *out = fresh(queue);
    with_tile(queue, ONE_GROUP, [=](Item item, int *tile) {
        int i = item.get_local_id(0);
        tile[i] = i;
        sycl::group_barrier(item.get_group());
        out[i] = tile[63];
        if (i == 63)
            tile[i] = 0; // missing_second_barrier
    });
}

PROGRAM(barrier_fences_only_local) {
    int *values = fresh(queue), *out = fresh(queue);
    queue.parallel_for(ONE_GROUP, [=](Item item) {
        int i = item.get_local_id(0);
        values[i] = i;
        item.barrier(sycl::access::fence_space::local_space);
        out[i] = values[63 - i]; // barrier_fences_only_local
    });
}

PROGRAM(barrier_is_not_for_groups) {
    int *values = filled(queue), *out = fresh(queue);
    queue.parallel_for(GROUPS, [=](Item item) {
        int i = item.get_global_id(0);
        values[i] = i;
        sycl::group_barrier(item.get_group());
        out[i] = values[(i + 64) % 512];
    });
}

PROGRAM(lanes_lose_updates) {
    int *total = filled(queue);
    queue.parallel_for(4, [=](sycl::id<1>) {
        *total += 1; // lanes_lose_updates
    });
}

PROGRAM(lanes_write_their_ids) {
    int *last = fresh(queue);
    queue.parallel_for(4, [=](sycl::id<1> i) {
        *last = i; // lanes_write_their_ids
    });
}

PROGRAM(bytes_race) {
    char *letters = fresh<char>(queue);
    queue.parallel_for(GROUPS, [=](Item item) {
        if (item.get_local_id(0) == 0)
            letters[item.get_group(0) / 2] = item.get_group(0); // bytes_race
    });
}

PROGRAM(counter_is_reset_late) {
    int *counter = filled(queue);
    queue.parallel_for(GROUPS, [=](Item item) {
        if (item.get_global_id(0) == 0)
            *counter = 0;
        sycl::group_barrier(item.get_group());
        Atomic<>(*counter) += 1;
    });
}

PROGRAM(atomic_scope_is_narrow) {
    int *counter = filled(queue);
    queue.parallel_for(GROUPS, [=](Item) {
        Atomic<Scope::work_group>(*counter) += 1; // atomic_scope_is_narrow
    });
}

// The first group hands a value to the last.
template <Order store, Order load, Scope fence = Scope::work_item> void hand_over(sycl::queue &queue) {
    int *flag = filled(queue), *value = filled(queue);
    queue.parallel_for(GROUPS, [=](Item item) {
        if (item.get_global_id(0) == 0) {
            value[0] = 7;
            if constexpr (fence != Scope::work_item)
                sycl::atomic_fence(Order::release, fence);
            Atomic<>(*flag).store(1, store);
        } else if (item.get_global_id(0) == 511) {
            while (!Atomic<>(*flag).load(load)) {
            }
            if constexpr (fence != Scope::work_item)
                sycl::atomic_fence(Order::acquire, fence);
            value[1] = value[0];
        }
    });
}

PROGRAM(flag_is_not_released) { hand_over<Order::relaxed, Order::acquire>(queue); }
PROGRAM(flag_is_not_acquired) { hand_over<Order::release, Order::relaxed>(queue); }
PROGRAM(fence_is_narrow) { hand_over<Order::relaxed, Order::relaxed, Scope::work_group>(queue); }
PROGRAM(right_flag) { hand_over<Order::release, Order::acquire>(queue); }
PROGRAM(right_fences) { hand_over<Order::relaxed, Order::relaxed, Scope::device>(queue); }

template <bool writes_late> void add_under_lock(sycl::queue &queue) {
    int *lock = filled(queue), *total = filled(queue);
    queue.parallel_for(sycl::nd_range<1>(writes_late ? 128 : 6400, 64), [=](Item item) {
        if (item.get_local_id(0) % 32 != 0)
            return;
        while (Atomic<>(*lock).exchange(1, Order::acquire)) {
        }
        total[0] += 1;
        Atomic<>(*lock).store(0, Order::release);
        if (writes_late)
            total[1] = item.get_global_id(0); // write_after_unlock
    });
}

PROGRAM(write_after_unlock) { add_under_lock<true>(queue); }
PROGRAM(right_lock) { add_under_lock<false>(queue); }

// Each group publishes its sum, and then the sum of all up to it.
PROGRAM(right_look_back) {
    constexpr int groups = 300;
    int *states = filled(queue), *sums = fresh(queue), *prefixes = fresh(queue);
    queue.parallel_for(sycl::nd_range<1>(64 * groups, 64), [=](Item item) {
        int group = item.get_group(0), before = 0;
        int sum = sycl::reduce_over_group(item.get_group(), 1, sycl::plus<>());
        if (item.get_local_id(0) != 0)
            return;
        sums[group] = sum;
        Atomic<>(states[group]).store(1, Order::release);
        for (int other = group - 1, state = 0; other >= 0 && state != 2; other--) {
            while (!(state = Atomic<>(states[other]).load(Order::acquire))) {
            }
            before += state == 2 ? prefixes[other] : sums[other];
        }
        prefixes[group] = before + sum;
        Atomic<>(states[group]).store(2, Order::release);
    });
}

PROGRAM(right_neighbouring_bytes) {
    char *letters = fresh<char>(queue);
    queue.parallel_for(sycl::nd_range<1>(511, 1), [=](Item item) { letters[item.get_group(0)] = 1; });
}

template <bool has_barrier> void swap_in_sub_group(sycl::queue &queue) {
    int *out = fresh(queue);
    with_tile(queue, ONE_GROUP, [=](Item item, int *tile) {
        int i = item.get_local_id(0);
        tile[i] = i;
        if (has_barrier)
            sycl::group_barrier(item.get_sub_group());
        out[i] = tile[i ^ 1]; // lock_step
    });
}

PROGRAM(lock_step) { swap_in_sub_group<false>(queue); }
PROGRAM(right_sub_group_barrier) { swap_in_sub_group<true>(queue); }

PROGRAM(one_value) {
    int *found = fresh(queue);
    queue.parallel_for(GROUPS, [=](Item item) {
        if (item.get_local_id(0) == 0)
            *found = 1; // one_value
    });
}
