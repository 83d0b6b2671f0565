// Programs with one bug each for `zerun run --check`, and right ones that resemble them. The arguments
// choose among them. The tests look for the line that is marked with a bug's name.
#include <cstdio>
#include <map>
#include <string>
#include <sycl/sycl.hpp>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

using Order = sycl::memory_order;
using Scope = sycl::memory_scope;
using Item = sycl::nd_item<1>;
template <Scope scope = Scope::device> using Atomic = sycl::atomic_ref<int, Order::relaxed, scope>;

constexpr int COUNT = 100;
const sycl::nd_range<1> ONE_GROUP{64, 64}, GROUPS{512, 64};

std::map<std::string, void (*)(sycl::queue &)> programs;

#define PROGRAM(name)                         \
    void name(sycl::queue &);                 \
    auto name##_entry = programs[#name] = name; \
    void name(sycl::queue &queue)

std::vector<void *> to_free;

// Device memory that is never written.
template <class T = int> T *fresh(sycl::queue &queue, size_t count = 512) {
    return static_cast<T *>(to_free.emplace_back(sycl::malloc_device<T>(count, queue)));
}

int *filled(sycl::queue &queue, size_t count = 512) {
    int *values = fresh(queue, count);
    queue.memset(values, 0, count * sizeof(int)).wait();
    return values;
}

// `body` also gets 64 integers of local memory.
template <class Body> void with_tile(sycl::queue &queue, sycl::nd_range<1> range, Body body) {
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> tile(64, handler);
        handler.parallel_for(range, [=](Item item) { body(item, &tile[0]); });
    });
}

#include "commands.hpp"
#include "memory.hpp"
#include "punished.hpp"
#include "races.hpp"
#include "uninitialised.hpp"

int main(int count, char **arguments) {
    sycl::queue queue;
    for (int i = 1; i < count; i++) {
        programs.at(arguments[i])(queue);
        queue.wait();
    }
    for (void *memory : to_free)
        sycl::free(memory, queue);
}
