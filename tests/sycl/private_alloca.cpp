// A private array whose length is a specialization constant.
#include "check.hpp"

#include <sycl/ext/oneapi/experimental/alloca.hpp>

constexpr sycl::specialization_id<int> length(1);

int main() {
    sycl::queue queue;
    Arena arena(queue);
    int *sums = arena.zeros<int>(50);
    for (int wanted : {1, 7, 300}) {
        queue
            .submit([&](sycl::handler &handler) {
                handler.set_specialization_constant<length>(wanted);
                handler.parallel_for(50, [=](sycl::id<1> i, sycl::kernel_handler kernel) {
                    namespace experimental = sycl::ext::oneapi::experimental;
                    auto values =
                        experimental::private_alloca<int, length, sycl::access::decorated::no>(kernel);
                    const int count = kernel.get_specialization_constant<length>();
                    for (int n = 0; n < count; n++)
                        values[(n + i) % count] = n + i;
                    sums[i] = 0;
                    for (int n = 0; n < count; n++)
                        sums[i] += values[n];
                });
            })
            .wait();
        for (int i = 0; i < 50; i++)
            CHECK(sums[i] == wanted * (wanted - 1) / 2 + wanted * i);
    }
    return pass();
}
