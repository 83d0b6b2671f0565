// Copies by a whole group: asynchronous ones to and from local memory, and sub-group block access.
#include "check.hpp"

namespace oneapi = sycl::ext::oneapi::experimental;

template <class T> static auto in_global(T *pointer) {
    using sycl::access::address_space, sycl::access::decorated;
    return sycl::address_space_cast<address_space::global_space, decorated::yes>(pointer);
}

// Reads every third element, reverses them in local memory, and writes them side by side.
template <class T> static void copy_asynchronously(sycl::queue &queue, Arena &arena) {
    const int groups = 3, size = 24, count = 50;
    T *input = arena.random<T>(groups * count * 3, 0, 100),
      *output = arena.zeros<T>(groups * count);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::local_accessor<T> local(count, handler);
            handler.parallel_for(sycl::nd_range<1>(groups * size, size), [=](sycl::nd_item<1>
                                                                                 item) {
                auto staged = local.template get_multi_ptr<sycl::access::decorated::yes>();
                size_t first = item.get_group(0) * count;
                item.async_work_group_copy(staged, in_global(input + 3 * first), count, 3).wait();
                for (int i = item.get_local_id(0); i < count / 2; i += size)
                    std::swap(local[i], local[count - 1 - i]);
                sycl::group_barrier(item.get_group());
                item.wait_for(item.async_work_group_copy(in_global(output + first), staged, count));
            });
        })
        .wait();
    for (int i = 0; i < groups * count; i++) {
        const T &source = input[3 * (i / count * count + count - 1 - i % count)];
        CHECK(std::memcmp(&output[i], &source, sizeof(T)) == 0);
    }
}

template <class T> static void copy_blocks(sycl::queue &queue, Arena &arena) {
    const int count = 128;
    T *input = arena.random<T>(2 * count, 0, 100), *output = arena.zeros<T>(2 * count);
    int *width = arena.zeros<int>(1);
    queue
        .parallel_for(sycl::nd_range<1>(count, 64),
                      [=](sycl::nd_item<1> item) {
                          sycl::sub_group group = item.get_sub_group();
                          size_t first = 2 * (item.get_global_id(0) - group.get_local_linear_id());
                          oneapi::properties striped{oneapi::data_placement_striped,
                                                     oneapi::contiguous_memory, oneapi::full_group};
                          sycl::vec<T, 2> two;
                          oneapi::group_load(group, in_global(input + first), two, striped);
                          sycl::vec<T, 2> swapped(two.y(), two.x());
                          oneapi::group_store(group, swapped, in_global(output + first), striped);
                          if (item.get_global_id(0) == 0)
                              *width = group.get_local_linear_range();
                      })
        .wait();
    for (int i = 0; i < 2 * count; i++)
        CHECK(output[i] == input[i ^ *width]);
}

int main() {
    sycl::queue queue;
    Arena arena(queue);
    copy_asynchronously<unsigned char>(queue, arena);
    copy_asynchronously<sycl::float4>(queue, arena);
    copy_blocks<unsigned short>(queue, arena);
    copy_blocks<float>(queue, arena);
    return pass();
}
