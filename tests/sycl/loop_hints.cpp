// Unrolled loops of one trip, as a template makes them. DPC++ leaves their hint before the phis.
#include "check.hpp"

template <int rows, int columns> void filter(sycl::queue &queue, int step, bool is_biased) {
    const int count = 1023 + step;
    Arena arena(queue);
    float *image = arena.random<float>(count, 1, 13), *taps = arena.random<float>(16, 2, 17);
    auto filtered = [=](int i) {
        int tap = (i & 3) * step;
        float sum = is_biased ? taps[0] : 0;
#pragma unroll
        for (int row = 0; row < rows; row++) {
#pragma unroll
            for (int column = 0; column < columns; column++) {
                sum += taps[tap] * image[i];
                tap++;
            }
        }
        return sum;
    };
    CHECK(agrees_with_host(queue, count, filtered));
}

int main() {
    sycl::queue queue;
    volatile int step = 1;
    filter<1, 1>(queue, step, step > 0);
    filter<1, 3>(queue, step, step > 0);
    return pass();
}
