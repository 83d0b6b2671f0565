// Rectangular copies and a fill with a 12-byte pattern, with event profiling.
#include "check.hpp"

struct Triple {
    int a, b, c;
};

int main() {
    sycl::queue q{sycl::property::queue::enable_profiling{}};
    const size_t rows = 40, cols = 50, h = 11, w = 17;
    std::vector<int> patch(h * w), back(h * w), all(rows * cols);
    for (size_t i = 0; i < h * w; i++)
        patch[i] = int(i) + 1;
    sycl::buffer<int, 2> grid(sycl::range<2>(rows, cols));
    Triple *t = sycl::malloc_shared<Triple>(101, q);
    std::vector<sycl::event> ev;
    ev.push_back(
        q.submit([&](sycl::handler &c) { c.fill(sycl::accessor(grid, c, sycl::write_only), -7); }));
    ev.push_back(q.submit([&](sycl::handler &c) {
        c.copy(patch.data(),
               sycl::accessor(grid, c, sycl::range<2>(h, w), sycl::id<2>(5, 9), sycl::write_only));
    }));
    ev.push_back(q.submit([&](sycl::handler &c) {
        sycl::accessor g(grid, c);
        c.parallel_for(grid.get_range(), [=](sycl::id<2> i) { g[i] *= 2; });
    }));
    ev.push_back(q.submit([&](sycl::handler &c) {
        c.copy(sycl::accessor(grid, c, sycl::range<2>(h, w), sycl::id<2>(5, 9), sycl::read_only),
               back.data());
    }));
    q.submit(
        [&](sycl::handler &c) { c.copy(sycl::accessor(grid, c, sycl::read_only), all.data()); });
    q.fill(t, Triple{1, 2, 3}, 101);
    q.wait();
    for (size_t i = 0; i < h * w; i++)
        CHECK(back[i] == 2 * patch[i]);
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < cols; x++) {
            bool in = y >= 5 && y < 5 + h && x >= 9 && x < 9 + w;
            CHECK(all[y * cols + x] == (in ? 2 * patch[(y - 5) * w + x - 9] : -14));
        }
    for (int i = 0; i < 101; i++)
        CHECK(t[i].a == 1 && t[i].b == 2 && t[i].c == 3);
    uint64_t previous = 0;
    for (auto &e : ev) { // each command depends on the one before it
        using namespace sycl::info;
        uint64_t start = e.get_profiling_info<event_profiling::command_start>();
        uint64_t end = e.get_profiling_info<event_profiling::command_end>();
        CHECK(e.get_profiling_info<event_profiling::command_submit>() <= start);
        CHECK(start > 0 && previous <= start && start <= end && end - start < 5000000000u);
        previous = end;
    }
    sycl::free(t, q);
    return pass();
}
