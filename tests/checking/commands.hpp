// Races between commands, and with the host.

sycl::event produce(sycl::queue &queue, int *values) {
    return queue.parallel_for<class producer>(COUNT, [=](sycl::id<1> i) {
        values[i] = i; // earlier two_queues
    });
}

void consume(sycl::queue &queue, int *values, std::vector<sycl::event> after = {}) {
    int *out = values + COUNT;
    queue.parallel_for<class consumer>(COUNT, after, [=](sycl::id<1> i) {
        out[i] = values[i] + 1; // two_queues
    });
}

sycl::queue in_order(sycl::queue &beside) {
    return sycl::queue(beside.get_context(), beside.get_device(), sycl::property::queue::in_order());
}

PROGRAM(two_queues) {
    sycl::queue first = in_order(queue), second = in_order(queue);
    int *values = filled(queue);
    produce(first, values);
    // Sleeping is no way to order them.
    usleep(300000);
    consume(second, values);
    second.wait();
    first.wait();
}

PROGRAM(out_of_order_queue) {
    int *values = filled(queue);
    produce(queue, values);
    consume(queue, values);
}

PROGRAM(copy_overtakes_kernel) {
    static int result[COUNT];
    int *values = filled(queue);
    produce(queue, values);
    queue.copy(values, result, COUNT);
}

PROGRAM(fill_overtakes_reader) {
    int *values = filled(queue);
    consume(queue, values);
    queue.memset(values, 1, COUNT * sizeof(int));
}

PROGRAM(right_dependencies) {
    sycl::queue first = in_order(queue), second = in_order(queue);
    int *values = filled(queue), *others = filled(queue);
    for (int round = 0; round < 50; round++) {
        consume(second, values, {produce(first, values)});
        consume(queue, others, {produce(queue, others)});
        second.wait();
        queue.wait();
    }
}

PROGRAM(right_queue_barrier) {
    int *values = filled(queue);
    produce(queue, values);
    queue.ext_oneapi_submit_barrier();
    consume(queue, values);
}

void read_early(sycl::queue &queue, int *result, size_t count) {
    queue.copy(filled(queue, count), result, count);
    usleep(300000);
    std::printf("%d\n", result[count / 2]);
}

PROGRAM(host_reads_usm_early) { read_early(queue, sycl::malloc_host<int>(COUNT, queue), COUNT); }
PROGRAM(host_reads_heap_early) { read_early(queue, new int[1 << 14], 1 << 14); }

PROGRAM(right_read_back) {
    sycl::queue ordered = in_order(queue);
    int *result = sycl::malloc_host<int>(2 * COUNT, queue), *values = filled(queue);
    produce(ordered, result);
    ordered.copy(values, result, 2 * COUNT);
    consume(ordered, result);
    ordered.wait();
    sycl::free(result[COUNT] == 1 ? result : nullptr, queue);
}
