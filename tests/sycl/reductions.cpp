// sycl::reduction over a range and an nd_range, alone and two at a time.
#include "check.hpp"

int main() {
    sycl::queue q;
    const size_t n = 32768;
    int *v = sycl::malloc_shared<int>(n, q), *r = sycl::malloc_shared<int>(2, q);
    float *f = sycl::malloc_shared<float>(1, q);
    int sum = 0, top = -100000;
    for (size_t i = 0; i < n; i++) {
        v[i] = int(i * 2654435761u % 401) - 200;
        sum += v[i];
        top = std::max(top, v[i]);
    }
    r[0] = 10, r[1] = -100000, *f = 0;
    q.parallel_for(sycl::range<1>(n), sycl::reduction(r, sycl::plus<int>()),
                   sycl::reduction(r + 1, sycl::maximum<int>()),
                   [=](sycl::id<1> i, auto &s, auto &m) { s += v[i], m.combine(v[i]); })
        .wait();
    CHECK(r[0] == sum + 10 && r[1] == top);
    q.parallel_for(sycl::nd_range<1>(n, 64), sycl::reduction(f, sycl::plus<float>()),
                   [=](sycl::nd_item<1> it, auto &s) { s += float(v[it.get_global_id(0)]); })
        .wait();
    CHECK(*f == float(sum)); // every partial sum is an integer below 2^24
    sycl::free(v, q), sycl::free(r, q), sycl::free(f, q);
    return pass();
}
