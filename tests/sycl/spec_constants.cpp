// Scalar and composite specialization constants: defaults, then two other settings.
#include "check.hpp"

struct Line {
    int slope;
    float offset;
};
constexpr sycl::specialization_id<int> rounds(2);
constexpr sycl::specialization_id<bool> negate(false);
constexpr sycl::specialization_id<Line> line(Line{3, 0.5f});

int main() {
    sycl::queue q;
    const int n = 256;
    float *out = sycl::malloc_shared<float>(n, q);
    const struct {
        bool set;
        int rounds;
        bool negate;
        Line line;
    } cases[] = {
        {false, 2, false, {3, 0.5f}}, {true, 5, true, {-2, 8.f}}, {true, 0, false, {7, 1.25f}}};
    for (const auto &c : cases) {
        q.submit([&](sycl::handler &h) {
             if (c.set) {
                 h.set_specialization_constant<rounds>(c.rounds);
                 h.set_specialization_constant<negate>(c.negate);
                 h.set_specialization_constant<line>(c.line);
             }
             h.parallel_for(sycl::range<1>(n), [=](sycl::item<1> i, sycl::kernel_handler k) {
                 Line l = k.get_specialization_constant<line>();
                 float x = l.offset;
                 for (int r = 0; r < k.get_specialization_constant<rounds>(); r++)
                     x += l.slope * int(i[0]) + r;
                 out[i] = k.get_specialization_constant<negate>() ? -x : x;
             });
         }).wait();
        for (int i = 0; i < n; i++) {
            float x = c.line.offset;
            for (int r = 0; r < c.rounds; r++)
                x += c.line.slope * i + r;
            CHECK(out[i] == (c.negate ? -x : x));
        }
    }
    sycl::free(out, q);
    return pass();
}
