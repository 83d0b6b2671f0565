// Histogram with local and global atomics, plus float add, 64-bit max and compare-exchange.
#include "check.hpp"

template <class T, sycl::access::address_space S = sycl::access::address_space::global_space>
using Atom = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, S>;
using LocalAtom =
    sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                     sycl::access::address_space::local_space>;
constexpr int bins = 64;
struct Totals {
    unsigned bin[bins];
    float sum;
    unsigned mixed;
    uint64_t top;
};

int main() {
    sycl::queue q{sycl::property::queue::in_order{}};
    const size_t n = 16384;
    std::vector<unsigned> v(n);
    Totals want{}, got{};
    for (size_t i = 0; i < n; i++) {
        v[i] = unsigned(i * i * 2654435761u >> 7);
        want.bin[v[i] % bins]++;
        want.sum += float(v[i] % 4);
        want.top = std::max(want.top, uint64_t(v[i]) << 20);
        if (i % 128 == 0)
            want.mixed ^= v[i];
    }
    unsigned *d = sycl::malloc_device<unsigned>(n, q);
    Totals *t = sycl::malloc_device<Totals>(1, q);
    q.copy(v.data(), d, n);
    q.memset(t, 0, sizeof *t);
    q.submit([&](sycl::handler &h) {
        sycl::local_accessor<unsigned> part(bins, h);
        h.parallel_for(sycl::nd_range<1>(n, 128), [=](sycl::nd_item<1> it) {
            size_t l = it.get_local_id(0);
            unsigned x = d[it.get_global_id(0)];
            if (l < bins)
                part[l] = 0;
            sycl::group_barrier(it.get_group());
            LocalAtom(part[x % bins])++;
            Atom<float>(t->sum) += float(x % 4);
            Atom<uint64_t>(t->top).fetch_max(uint64_t(x) << 20);
            sycl::group_barrier(it.get_group());
            if (l < bins)
                Atom<unsigned>(t->bin[l]) += part[l];
            if (l == 0) {
                Atom<unsigned> m(t->mixed);
                for (unsigned old = m.load(); !m.compare_exchange_strong(old, old ^ x);) {
                }
            }
        });
    });
    q.copy(t, &got, 1).wait();
    CHECK(std::equal(got.bin, got.bin + bins, want.bin));
    CHECK(got.sum == want.sum && got.top == want.top && got.mixed == want.mixed);
    sycl::free(d, q), sycl::free(t, q);
    return pass();
}
