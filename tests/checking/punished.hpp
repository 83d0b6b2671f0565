// What else a CPU forgives and a GPU does not.

PROGRAM(misaligned_vector) {
    auto *values = reinterpret_cast<sycl::int4 *>(filled(queue) + 1);
    sycl::int4 *out = fresh<sycl::int4>(queue);
    queue.single_task([=] {
        *out = *values; // misaligned_vector
    });
}

PROGRAM(misaligned_atomic) {
    int *word = reinterpret_cast<int *>(reinterpret_cast<char *>(filled(queue)) + 2);
    queue.single_task([=] {
        Atomic<>(*word) += 1; // misaligned_atomic
    });
}

PROGRAM(division_by_zero) {
    int *values = filled(queue);
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        values[i] = 100 % (values[i] + int(i) - 7); // division_by_zero
    });
}

PROGRAM(partial_collective) {
    int *out = fresh(queue);
    queue.parallel_for(ONE_GROUP, [=](Item item) {
        int i = item.get_local_id(0);
        if (i % 4 != 0)
            out[i] = sycl::reduce_over_group(item.get_sub_group(), i, sycl::plus<>()); // partial_collective
    });
}

PROGRAM(flag_is_never_set) {
    int *flag = filled(queue);
    queue.parallel_for(GROUPS, [=](Item) {
        while (!Atomic<>(*flag).load()) {
        }
    });
}

PROGRAM(too_many_groups_wait) {
    int *arrived = filled(queue), groups = 100000;
    queue.parallel_for(sycl::nd_range<1>(groups, 1), [=](Item) {
        Atomic<>(*arrived) += 1;
        while (Atomic<>(*arrived).load() < groups) {
        }
    });
}

PROGRAM(right_wait_for_host) {
    int *flag = sycl::malloc_host<int>(1, queue);
    *flag = 0;
    sycl::event end = queue.single_task([=] {
        while (!Atomic<Scope::system>(*flag).load()) {
        }
    });
    usleep(1500000);
    Atomic<Scope::system>(*flag).store(1);
    end.wait();
    sycl::free(flag, queue);
}

// Without checks, this faults.
PROGRAM(crash) {
    int *values = filled(queue);
    queue.single_task<class wild>([=] {
        *reinterpret_cast<int *>(size_t(values[0]) + 64) = 1; // crash
    });
}
