// kernels.hpp in SYCL. The same program runs on zerun and on Intel's OpenCL CPU runtime.

#include <sycl/sycl.hpp>

#define KERNEL

static float inverse_root(float x) {
    return sycl::rsqrt(x);
}

struct Item {
    sycl::nd_item<2> item;
    int local_x() const {
        return item.get_local_id(1);
    }
    int local_y() const {
        return item.get_local_id(0);
    }
    size_t group_x() const {
        return item.get_group(1);
    }
    size_t group_y() const {
        return item.get_group(0);
    }
    void barrier() const {
        sycl::group_barrier(item.get_group());
    }
};

struct Device {
    sycl::queue queue{sycl::property::queue::in_order{}};
    const char *name = queue.get_backend() == sycl::backend::opencl ? "Intel OpenCL" : "zerun";

    template <class T> T *allocate(size_t count) {
        return sycl::malloc_device<T>(count, queue);
    }

    std::vector<float> download(const float *memory, size_t count) {
        std::vector<float> values(count);
        queue.copy(memory, values.data(), count).wait();
        return values;
    }

    float read(const float *memory) {
        float value;
        queue.memcpy(&value, memory, sizeof value).wait();
        return value;
    }

    void wait() {
        queue.wait();
    }

    template <class Body> void for_each(size_t count, Body body) {
        queue.parallel_for(count, [=](sycl::id<1> i) { body(i); });
    }

    template <class Body> void for_each(size_t width, size_t height, Body body) {
        queue.parallel_for(sycl::range(height, width), [=](sycl::id<2> at) { body(at[1], at[0]); });
    }

    template <int X, int Y, int Floats, class Body>
    void for_groups(size_t across, size_t down, Body body) {
        queue.submit([&](sycl::handler &handler) {
            sycl::local_accessor<float> local(Floats, handler);
            handler.parallel_for(sycl::nd_range<2>({down * Y, across * X}, {Y, X}),
                                 [=](sycl::nd_item<2> item) { body(Item{item}, &local[0]); });
        });
    }
};

#include "kernels.hpp"
