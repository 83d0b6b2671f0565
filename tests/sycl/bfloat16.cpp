// bfloat16, whose conversions DPC++ sends as a second module for the driver to link.
#include "check.hpp"

using sycl::ext::oneapi::bfloat16;

static uint16_t bits_of(bfloat16 value) {
    return sycl::bit_cast<uint16_t>(value);
}

int main() {
    sycl::queue queue;
    auto rounded = on_device(
        queue, 4096, [](int i) { return bits_of(sycl::bit_cast<float>(0x3F000000 + i * 0x4000)); });
    for (int i = 0; i < 4096; i++)
        CHECK(rounded[i] == 0x3F00 + int(std::nearbyint(i / 4.0)));

    CHECK(agrees_with_host(queue, 1000, [](int i) {
        bfloat16 a = i * 0.375f, b = 7.0f - i % 13;
        bfloat16 product = a * b;
        return bits_of(product < a ? product - b : -product);
    }));
    return pass();
}
