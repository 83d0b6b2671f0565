// What the programs share: a check that stops them, and memory that frees itself.
#pragma once

#include <sycl/sycl.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#define CHECK(...) check((__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

inline void check(bool holds, const char *file, int line, const char *text) {
    if (!holds) {
        std::printf("FAIL %s:%d: %s\n", file, line, text);
        std::exit(1);
    }
}

inline int pass() {
    std::puts("PASS");
    return 0;
}

// Within `tolerance`, which is relative above 1.
inline bool is_near(long double found, long double wanted, long double tolerance) {
    return std::fabs(found - wanted) <= tolerance * std::max(1.0L, std::fabs(wanted));
}

// Zeroed shared allocations that last as long as the arena.
class Arena {
public:
    explicit Arena(sycl::queue queue) : queue(queue) {}
    Arena(const Arena &) = delete;

    ~Arena() {
        for (void *allocation : allocations)
            sycl::free(allocation, queue);
    }

    template <class T> T *zeros(size_t count) {
        void *allocation = sycl::aligned_alloc_shared(alignof(T), count * sizeof(T), queue);
        CHECK(allocation != nullptr);
        allocations.push_back(allocation);
        return static_cast<T *>(std::memset(allocation, 0, count * sizeof(T)));
    }

    template <class T> T *copy(const std::vector<T> &values) {
        T *allocation = zeros<T>(values.size());
        std::copy(values.begin(), values.end(), allocation);
        return allocation;
    }

    // Seeded whole numbers from `low` to `high`.
    template <class T> T *random(size_t count, int low, int high) {
        T *allocation = zeros<T>(count);
        for (size_t i = 0; i < count; i++)
            allocation[i] = T(low + int(generator() % (high - low + 1)));
        return allocation;
    }

private:
    sycl::queue queue;
    std::vector<void *> allocations;
    std::mt19937 generator;
};

// Runs `function(i)` on the device for each i below `count`.
template <class Function> auto on_device(sycl::queue &queue, size_t count, Function function) {
    using Result = decltype(function(0));
    Arena arena(queue);
    Result *results = arena.zeros<Result>(count);
    queue
        .parallel_for(sycl::nd_range<1>((count + 63) / 64 * 64, 64),
                      [=](sycl::nd_item<1> item) {
                          size_t i = item.get_global_id(0);
                          if (i < count)
                              results[i] = function(int(i));
                      })
        .wait();
    return std::vector<Result>(results, results + count);
}

// Whether `function(i)` gives on the device what it gives on the host.
template <class Function> bool agrees_with_host(sycl::queue &queue, int count, Function function) {
    auto results = on_device(queue, count, function);
    for (int i = 0; i < count; i++) {
        if (!(results[i] == function(i))) {
            std::printf("the device and the host differ at %d\n", i);
            return false;
        }
    }
    return true;
}
