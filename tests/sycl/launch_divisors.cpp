// Divisions by a kernel's arguments, and by what follows from them.
#include "check.hpp"

template <class T> static void divide(sycl::queue &queue) {
    constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
    const std::array<T, 12> numbers = {
        1, 2, 3, 7, 640, T(-1), T(-2), T(-641), most, T(most / 2 + 2), T(least + 1), T(most / 3)};
    for (T divisor : numbers) {
        short side = 3 + (divisor & 63);
        CHECK(agrees_with_host(queue, 256, [=](int i) {
            T n = i < 12 ? numbers[i] : i == 12 ? 0 : T(i * 0x9e3779b97f4a7c15 | 1) >> i % 31;
            return std::array<T, 4>{T(n / divisor), T(n % divisor), T(n / T(side * side)),
                                    T(n % T(side / 2))};
        }));
    }
}

int main() {
    sycl::queue queue;
    divide<int>(queue);
    divide<unsigned>(queue);
    divide<long>(queue);
    divide<unsigned long>(queue);
    return pass();
}
