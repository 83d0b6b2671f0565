// Kernels that are compiled and linked by hand, queried, and specialised for a whole bundle.
#include "check.hpp"

struct Filter {
    signed char taps[3];
    double gain;
    unsigned long long bias;
};

constexpr sycl::specialization_id<Filter> filter(Filter{{1, 0, 0}, 1, 0});
constexpr sycl::specialization_id<short> stride(1);

class Convolve;
class Negate;

int main() {
    sycl::queue queue{sycl::property::queue::in_order{}};
    Arena arena(queue);
    const int count = 128;
    int *input = arena.random<int>(count + 8, -50, 50);
    double *output = arena.zeros<double>(count);

    auto source = [&](sycl::kernel_id id) {
        return sycl::get_kernel_bundle<sycl::bundle_state::input>(queue.get_context(), {id});
    };
    auto convolve = source(sycl::get_kernel_id<Convolve>());
    convolve.set_specialization_constant<filter>({{-1, 2, 3}, 0.5, 1ULL << 33});
    convolve.set_specialization_constant<stride>(4);
    auto program = sycl::link(sycl::compile(convolve));
    auto negate = sycl::build(source(sycl::get_kernel_id<Negate>()));

    queue.submit([&](sycl::handler &handler) {
        handler.use_kernel_bundle(program);
        handler.parallel_for<Convolve>(count, [=](sycl::item<1> i, sycl::kernel_handler kernel) {
            Filter chosen = kernel.get_specialization_constant<filter>();
            int sum = 0;
            for (int tap = 0; tap < 3; tap++)
                sum += chosen.taps[tap] *
                       input[i + tap * kernel.get_specialization_constant<stride>()];
            output[i] = sum * chosen.gain + chosen.bias;
        });
    });
    queue
        .submit([&](sycl::handler &handler) {
            handler.use_kernel_bundle(negate);
            handler.parallel_for<Negate>(
                sycl::nd_range<1>(count, 32),
                [=](sycl::nd_item<1> item)
                    [[sycl::reqd_work_group_size(32)]] { output[item.get_global_id(0)] *= -1; });
        })
        .wait();
    for (int i = 0; i < count; i++)
        CHECK(-output[i] == (2 * input[i + 4] + 3 * input[i + 8] - input[i]) * 0.5 + 0x1p33);

    namespace info = sycl::info::kernel_device_specific;
    sycl::kernel kernel = negate.get_kernel<Negate>();
    CHECK(kernel.get_info<info::compile_work_group_size>(queue.get_device()).size() == 32);
    CHECK(kernel.get_info<info::work_group_size>(queue.get_device()) >= 32);
    return pass();
}
