// Arithmetic and maths functions on every one of the 65536 halves.
#include "maths_reference.hpp"

using reference::Wide;
using sycl::half;

static half nth(int i) {
    return sycl::bit_cast<half>(uint16_t(i));
}

// The second operand runs through all halves too, in another order.
template <class Function, class Exact>
static bool within(sycl::queue &queue, double limit, Function function, Exact exact) {
    auto found =
        on_device(queue, 65536, [=](int i) -> float { return function(nth(i), nth(i * 3001)); });
    for (int i = 0; i < 65536; i++) {
        Wide x = float(nth(i)), y = float(nth(i * 3001));
        if (reference::ulps<half>(found[i], exact(x, y)) > limit) {
            std::printf("x %La, y %La: %a\n", x, y, found[i]);
            return false;
        }
    }
    return true;
}

static Wide next_half(Wide x, Wide y) {
    if (std::isunordered(x, y) || x == y)
        return std::isnan(x) ? x : y;
    if (x == 0)
        return std::copysign(0x1p-24L, y);
    int step = (x < y) == (x > 0) ? 1 : -1;
    return float(nth(sycl::bit_cast<uint16_t>(half(float(x))) + step));
}

static half fraction(half x) {
    half whole;
    return sycl::fract(x, sycl::private_ptr<half>(&whole));
}

#define WITHIN(limit, found, exact)                                                                \
    CHECK(within(                                                                                  \
        queue, limit, [](half x, half y) { return found; }, [](Wide x, Wide y) { return exact; }))

int main() {
    sycl::queue queue;
    WITHIN(0, x, x);
    WITHIN(0.5, x + y, x + y);
    WITHIN(0.5, x * y, x * y);
    WITHIN(0.5, x / y, x / y);
    WITHIN(0.5, sycl::fma(x, y, x), std::fma(x, y, x));
    WITHIN(0.5, sycl::sqrt(x), std::sqrt(x));
    WITHIN(0, x < y, Wide(x < y));
    WITHIN(0, sycl::isnormal(x), Wide(std::isfinite(x) && std::fabs(x) >= 0x1p-14L));
    WITHIN(0, sycl::rint(x), std::rint(x));
    WITHIN(0, sycl::fmod(x, y), std::fmod(x, y));
    WITHIN(0, sycl::nextafter(x, y), next_half(x, y));
    WITHIN(0, fraction(x), reference::fract<half>(x));
    WITHIN(2, sycl::sin(x), std::sin(x));
    WITHIN(2, sycl::exp(x), std::exp(x));
    WITHIN(2, sycl::log(x), std::log(x));
    WITHIN(2, sycl::hypot(x, y), std::hypot(x, y));
    return pass();
}

#undef WITHIN
