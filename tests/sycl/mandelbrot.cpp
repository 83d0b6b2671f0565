// Divergent loops: a fixed-point Mandelbrot set, so host and device agree exactly.
#include "check.hpp"

static int escape(int px, int py) {
    const int64_t one = 1 << 24, cr = (px - 140) * one / 70, ci = (py - 75) * one / 70;
    int64_t r = 0, i = 0;
    for (int step = 0; step < 300; step++) {
        int64_t rr = r * r / one, ii = i * i / one;
        if (rr + ii > 4 * one)
            return step;
        i = 2 * r * i / one + ci;
        r = rr - ii + cr;
    }
    return -1;
}

int main() {
    sycl::queue q;
    const int w = 201, h = 151;
    sycl::buffer<int, 2> image(sycl::range<2>(h, w));
    q.submit([&](sycl::handler &c) {
        sycl::accessor out(image, c, sycl::write_only, sycl::no_init);
        c.parallel_for(image.get_range(), [=](sycl::id<2> p) { out[p] = escape(p[1], p[0]); });
    });
    sycl::host_accessor got(image, sycl::read_only);
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            CHECK(got[y][x] == escape(x, y));
    return pass();
}
