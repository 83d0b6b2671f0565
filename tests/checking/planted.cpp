// Programs with one bug each, for `zerun run --check`. The argument chooses among them.
// The tests look for the line that is marked with a bug's name.
#include <cstdio>
#include <map>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

constexpr int COUNT = 100;
const sycl::nd_range<1> ONE_GROUP{64, 64};

void device_overrun(sycl::queue &queue) {
    int *values = sycl::malloc_device<int>(COUNT, queue);
    queue.parallel_for<class write_all>(COUNT + 1, [=](sycl::id<1> i) {
        values[i] = 1; // device_overrun
    });
}

void shared_underrun(sycl::queue &queue) {
    int *values = sycl::malloc_shared<int>(COUNT, queue);
    int *sums = sycl::malloc_shared<int>(COUNT, queue);
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        sums[i] = values[i] + values[int(i) - 1]; // shared_underrun
    });
}

void buffer_overrun(sycl::queue &queue) {
    sycl::buffer<short> buffer(COUNT);
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor values(buffer, handler, sycl::write_only);
        handler.parallel_for(COUNT, [=](sycl::id<1> i) {
            values[i + 1] = 1; // buffer_overrun
        });
    });
}

void atomic_overrun(sycl::queue &queue) {
    using Bin = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    int **stored = sycl::malloc_shared<int *>(1, queue);
    *stored = sycl::malloc_device<int>(COUNT, queue);
    queue.single_task([=] {
        Bin((*stored)[COUNT]).fetch_add(1); // atomic_overrun
    });
}

void local_overrun(sycl::queue &queue) {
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

void private_overrun(sycl::queue &queue) {
    int *out = sycl::malloc_device<int>(11, queue);
    queue.parallel_for(11, [=](sycl::id<1> i) {
        int table[10] = {};
        table[i % 10] = 1;
        out[i] = table[i]; // private_overrun
    });
}

void constant_overrun(sycl::queue &queue) {
    static const int PRIMES[] = {2, 3, 5, 7, 11};
    int *out = sycl::malloc_device<int>(6, queue);
    queue.parallel_for(6, [=](sycl::id<1> i) {
        out[i] = PRIMES[i]; // constant_overrun
    });
}

void use_after_free(sycl::queue &queue) {
    int *values = sycl::malloc_device<int>(COUNT, queue);
    sycl::free(values, queue);
    int *successor = sycl::malloc_device<int>(COUNT, queue);
    queue.single_task([=] {
        successor[0] = values[0]; // use_after_free
    });
}

void host_pointer(sycl::queue &queue) {
    static std::vector<int> ordinary(COUNT);
    int *values = ordinary.data(), *out = sycl::malloc_device<int>(COUNT, queue);
    queue.parallel_for(COUNT, [=](sycl::id<1> i) {
        out[i] = values[i]; // host_pointer
    });
}

void partial_barrier(sycl::queue &queue) {
    queue.parallel_for(ONE_GROUP, [=](sycl::nd_item<1> item) {
        if (item.get_local_id(0) < 50)
            sycl::group_barrier(item.get_group()); // partial_barrier
    });
}

void host_reads_device(sycl::queue &queue) {
    int *values = sycl::malloc_device<int>(COUNT, queue);
    queue.fill(values, 1, COUNT).wait();
    std::printf("%d\n", values[7]);
}

void host_reads_freed(sycl::queue &queue) {
    int *values = sycl::malloc_host<int>(COUNT, queue);
    sycl::free(values, queue);
    std::printf("%d\n", values[7]);
}

void early_free(sycl::queue &queue) {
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

void leak(sycl::queue &queue) {
    sycl::free(sycl::malloc_device<int>(COUNT, queue), queue);
    queue.memset(sycl::malloc_device<char>(123, queue), 0, 123);
}

// No bug: pointers may lie outside their array, as long as the accesses do not.
void biased_pointers(sycl::queue &queue) {
    int *values = sycl::malloc_shared<int>(COUNT, queue);
    int *end = values + COUNT, *far = values - 40000;
    queue.parallel_for(COUNT, [=](sycl::id<1> i) { far[40000 + i] = end[int(i) - COUNT] + 1; });
    queue.wait();
    sycl::free(values, queue);
}

int main(int, char **arguments) {
#define NAMED(function) {#function, function}
    const std::map<std::string, void (*)(sycl::queue &)> programs = {
        NAMED(device_overrun),   NAMED(shared_underrun), NAMED(buffer_overrun),
        NAMED(atomic_overrun),   NAMED(local_overrun),   NAMED(private_overrun),
        NAMED(constant_overrun), NAMED(use_after_free),  NAMED(host_pointer),
        NAMED(partial_barrier),  NAMED(host_reads_device), NAMED(host_reads_freed),
        NAMED(early_free),       NAMED(leak),            NAMED(biased_pointers),
    };
    sycl::queue queue;
    programs.at(arguments[1])(queue);
    queue.wait();
}
