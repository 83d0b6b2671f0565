// Vector add over device, host and shared USM, with memcpy, memset and fill.
#include "check.hpp"

int main() {
    sycl::queue q{sycl::property::queue::in_order{}};
    const size_t n = 100003; // prime: no work-group size divides it
    std::vector<int> a(n), out(n);
    for (size_t i = 0; i < n; i++)
        a[i] = int(i * 7 % 1001) - 500;
    int *da = sycl::malloc_device<int>(n, q), *db = sycl::malloc_device<int>(n, q);
    int *h = sycl::malloc_host<int>(n, q), *s = sycl::malloc_shared<int>(n, q);
    CHECK(da && db && h && s);
    for (size_t i = 0; i < n; i++)
        h[i] = int(i);
    q.memcpy(da, a.data(), n * sizeof(int));
    q.fill(db, 41, n);
    q.memset(s, 1, n * sizeof(int));
    q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { s[i] += da[i] + db[i] + h[i]; });
    q.memcpy(out.data(), s, n * sizeof(int)).wait();
    for (size_t i = 0; i < n; i++)
        CHECK(out[i] == 0x01010101 + a[i] + 41 + int(i) && s[i] == out[i]);
    for (int *p : {da, db, h, s})
        sycl::free(p, q);
    return pass();
}
