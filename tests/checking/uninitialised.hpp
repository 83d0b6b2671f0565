// Uses of memory that was never written.

PROGRAM(unwritten_device) {
    float *values = fresh<float>(queue), *out = fresh<float>(queue);
    queue.fill(values, 1.0f, COUNT - 1).wait();
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        float value = values[i]; // earlier unwritten_device
        out[i] = 2 * value; // unwritten_device
    });
}

PROGRAM(unwritten_after_copies) {
    int *source = fresh(queue), *copy = filled(queue);
    queue.copy(source, copy, COUNT).wait();
    queue.single_task([=] {
        for (int i = 0; i < copy[3]; i++) // unwritten_after_copies
            source[i * i] = i;
    });
}

PROGRAM(unwritten_local) {
    int *out = fresh(queue);
    with_tile(queue, GROUPS, [=](Item item, int *tile) {
        int i = item.get_local_id(0);
        if (i < 63 || item.get_group(0) == 0)
            tile[i] = i;
        sycl::group_barrier(item.get_group());
        if (i < 32)
            tile[i] += tile[i + 32];
        sycl::group_barrier(item.get_group());
        out[item.get_global_id(0)] = tile[i % 32]; // unwritten_local
    });
}

PROGRAM(unwritten_private) {
    int *out = fresh(queue);
    queue.parallel_for(10, [=](sycl::id<1> i) {
        int table[10];
        table[i] = i;
        out[i] = table[i / 2] + 1; // unwritten_private
    });
}

PROGRAM(unwritten_sum) {
    float *out = fresh<float>(queue);
    int *values = filled(queue);
    queue.single_task([=] {
        float sum;
        for (int i = 0; i <= values[0]; i++)
            sum += values[i];
        *out = sum; // unwritten_sum
    });
}

PROGRAM(unwritten_index) {
    int *indices = fresh(queue), *out = fresh(queue);
    queue.single_task([=] {
        out[indices[0]] = 1; // unwritten_index
    });
}

PROGRAM(unwritten_counter) {
    int *counter = fresh(queue);
    queue.single_task([=] {
        Atomic<>(*counter) += 1; // unwritten_counter
    });
}

PROGRAM(right_padding) {
    struct Padded {
        char letter;
        unsigned low : 3, high : 4;
        long number;
        sycl::float3 point;
    };
    Padded *first = fresh<Padded>(queue), *second = fresh<Padded>(queue);
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        Padded &own = first[i];
        own.letter = own.number = own.high = i;
        own.high += 1;
        own.point = sycl::float3(1, 2, 3) * float(i);
        second[i] = own;
    }).wait();
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        Padded own = second[i];
        if (own.high > 2)
            first[i].point = own.point + float(own.letter + own.number);
    });
}

// The tile's unwritten end goes into sums that are dropped.
PROGRAM(right_dropped_result) {
    int *out = fresh(queue);
    with_tile(queue, ONE_GROUP, [=](Item item, int *tile) {
        int i = item.get_local_id(0);
        if (i < 50)
            tile[i] = i;
        sycl::group_barrier(item.get_group());
        int sum = 3 * tile[i] + tile[i / 2];
        if (i < 50)
            out[i] = sum;
    });
}
