// Accesses that leave their memory.

PROGRAM(device_overrun) {
    int *values = fresh(queue, COUNT);
    queue.parallel_for<class write_all>(COUNT + 1, [=](sycl::id<1> i) {
        values[i] = 1; // device_overrun
    });
}

PROGRAM(shared_underrun) {
    int *values = sycl::malloc_shared<int>(COUNT, queue);
    int *sums = sycl::malloc_shared<int>(COUNT, queue);
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        sums[i] = values[i] + values[int(i) - 1]; // shared_underrun
    });
}

PROGRAM(buffer_overrun) {
    sycl::buffer<short> buffer(COUNT);
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor values(buffer, handler, sycl::write_only);
        handler.parallel_for(COUNT, [=](sycl::id<1> i) {
            values[i + 1] = 1; // buffer_overrun
        });
    });
}

PROGRAM(atomic_overrun) {
    using Bin = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    int **stored = sycl::malloc_shared<int *>(1, queue);
    *stored = sycl::malloc_device<int>(COUNT, queue);
    queue.single_task([=] {
        Bin((*stored)[COUNT]).fetch_add(1); // atomic_overrun
    });
}

PROGRAM(local_overrun) {
    int *out = sycl::malloc_device<int>(64, queue);
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> tile(64, handler), other(64, handler);
        handler.parallel_for(ONE_GROUP, [=](sycl::nd_item<1> item) {
            size_t i = item.get_local_id(0);
            tile[i] = other[i] = i;
            sycl::group_barrier(item.get_group());
            out[i] = other[i] + tile[i + 1]; // local_overrun
        });
    });
}

PROGRAM(private_overrun) {
    int *out = sycl::malloc_device<int>(11, queue);
    queue.parallel_for(11, [=](sycl::id<1> i) {
        int table[10] = {};
        table[i % 10] = 1;
        out[i] = table[i]; // private_overrun
    });
}

PROGRAM(constant_overrun) {
    static const int PRIMES[] = {2, 3, 5, 7, 11};
    int *out = sycl::malloc_device<int>(6, queue);
    queue.parallel_for(6, [=](sycl::id<1> i) {
        out[i] = PRIMES[i]; // constant_overrun
    });
}

PROGRAM(use_after_free) {
    int *values = sycl::malloc_device<int>(COUNT, queue);
    sycl::free(values, queue);
    int *successor = sycl::malloc_device<int>(COUNT, queue);
    queue.single_task([=] {
        successor[0] = values[0]; // use_after_free
    });
}

PROGRAM(host_pointer) {
    static std::vector<int> ordinary(COUNT);
    int *values = ordinary.data(), *out = sycl::malloc_device<int>(COUNT, queue);
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        out[i] = values[i]; // host_pointer
    });
}

PROGRAM(partial_barrier) {
    queue.parallel_for(ONE_GROUP, [=](sycl::nd_item<1> item) {
        if (item.get_local_id(0) < 50)
            sycl::group_barrier(item.get_group()); // partial_barrier
    });
}

PROGRAM(host_reads_device) {
    int *values = sycl::malloc_device<int>(COUNT, queue);
    queue.fill(values, 1, COUNT).wait();
    std::printf("%d\n", values[7]);
}

PROGRAM(host_reads_freed) {
    int *values = sycl::malloc_host<int>(COUNT, queue);
    sycl::free(values, queue);
    std::printf("%d\n", values[7]);
}

PROGRAM(early_free) {
    int *values = sycl::malloc_device<int>(COUNT, queue);
    volatile int *go = sycl::malloc_host<int>(1, queue);
    *go = 0;
    queue.single_task<class slow>([=] {
        while (!*go) {
        }
        values[0] = 1;
    });
    sycl::free(values, queue);
    *go = 1;
}

PROGRAM(leak) {
    sycl::free(sycl::malloc_device<int>(COUNT, queue), queue);
    queue.memset(sycl::malloc_device<char>(123, queue), 0, 123);
}

// No bug: pointers may lie outside their array, as long as the accesses do not.
PROGRAM(biased_pointers) {
    int *values = sycl::malloc_shared<int>(COUNT, queue);
    int *end = values + COUNT, *far = values - 40000;
    queue.parallel_for(COUNT, [=](sycl::id<1> i) { far[40000 + i] = end[int(i) - COUNT] + 1; });
    queue.wait();
    sycl::free(values, queue);
}

PROGRAM(copy_overruns_host) {
    char *pages = (char *)mmap(0, 3 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + (2 << 12), 1 << 12, PROT_NONE);
    queue.memcpy(pages, filled(queue, 3 << 10), 3 << 12);
}
