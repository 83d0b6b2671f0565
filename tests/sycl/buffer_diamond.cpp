// Buffers and accessors: four kernels whose order comes only from data dependencies.
#include "check.hpp"

int main() {
    sycl::queue q;
    const size_t rows = 37, cols = 53;
    const sycl::range<2> r(rows, cols);
    std::vector<int> out(rows * cols, -1);
    {
        sycl::buffer<int, 2> top(r), left(r), right(r), bottom(out.data(), r);
        q.submit([&](sycl::handler &h) {
            sycl::accessor t(top, h, sycl::write_only, sycl::no_init);
            h.parallel_for(r, [=](sycl::item<2> it) { t[it] = int(it[0] * 100 + it[1]); });
        });
        q.submit([&](sycl::handler &h) {
            sycl::accessor t(top, h, sycl::read_only);
            sycl::accessor l(left, h, sycl::write_only, sycl::no_init);
            h.parallel_for(r, [=](sycl::id<2> i) { l[i] = 3 * t[i]; });
        });
        q.submit([&](sycl::handler &h) {
            sycl::accessor g(right, h, sycl::write_only, sycl::no_init);
            h.fill(g, 5);
        });
        q.submit([&](sycl::handler &h) { // a ranged accessor touches only a window
            sycl::accessor g(right, h, sycl::range<2>(10, 20), sycl::id<2>(3, 4));
            sycl::accessor t(top, h, sycl::read_only);
            h.parallel_for(sycl::range<2>(10, 20), [=](sycl::id<2> i) { g[i] += t[i]; });
        });
        {
            sycl::host_accessor l(left);
            l[0][0] = 999;
        }
        q.submit([&](sycl::handler &h) {
            sycl::accessor l(left, h, sycl::read_only), g(right, h, sycl::read_only);
            sycl::accessor b(bottom, h, sycl::write_only);
            h.parallel_for(r, [=](sycl::id<2> i) { b[i] = l[i] - g[i]; });
        });
    }
    for (int y = 0; y < int(rows); y++)
        for (int x = 0; x < int(cols); x++) {
            bool window = y >= 3 && y < 13 && x >= 4 && x < 24;
            int l = x + y == 0 ? 999 : 3 * (y * 100 + x);
            CHECK(out[y * cols + x] == l - 5 - (window ? (y - 3) * 100 + x - 4 : 0));
        }
    return pass();
}
