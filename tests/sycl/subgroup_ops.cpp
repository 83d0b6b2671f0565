// Sub-group shuffles, broadcast, scans, reduction and votes, for any sub-group size.
#include "check.hpp"

struct Lane {
    int id, size, max, group, pick, left, right, flip, first, incl, excl, top, any, all;
};

int main() {
    sycl::queue q;
    const int n = 512, wg = 64;
    int *v = sycl::malloc_shared<int>(n, q);
    Lane *o = sycl::malloc_shared<Lane>(n, q);
    for (int i = 0; i < n; i++)
        v[i] = i * 37 % 101;
    q.parallel_for(sycl::nd_range<1>(n, wg), [=](sycl::nd_item<1> it) {
         auto sg = it.get_sub_group();
         int i = it.get_global_id(0), x = v[i];
         Lane l;
         l.id = sg.get_local_linear_id(), l.size = sg.get_local_linear_range();
         l.max = sg.get_max_local_range()[0], l.group = sg.get_group_linear_id();
         l.pick = sycl::select_from_group(sg, x, (l.id * 3 + 1) % l.size);
         l.left = sycl::shift_group_left(sg, x, 1);
         l.right = sycl::shift_group_right(sg, x, 1);
         l.flip = sycl::permute_group_by_xor(sg, x, 1);
         l.first = sycl::group_broadcast(sg, x, 0);
         l.incl = sycl::inclusive_scan_over_group(sg, x, sycl::plus<int>());
         l.excl = sycl::exclusive_scan_over_group(sg, x, sycl::plus<int>());
         l.top = sycl::reduce_over_group(sg, x, sycl::maximum<int>());
         l.any = sycl::any_of_group(sg, x > 97), l.all = sycl::all_of_group(sg, x > 2);
         o[i] = l;
     }).wait();
    for (int i = 0; i < n; i++) {
        const Lane &l = o[i];
        CHECK(l.max > 0 && l.size == l.max && l.id == i % wg % l.max && l.group == i % wg / l.max);
        const int *s = v + i - l.id;
        int before = 0;
        for (int k = 0; k < l.id; k++)
            before += s[k];
        int top = *std::max_element(s, s + l.size), low = *std::min_element(s, s + l.size);
        CHECK(l.pick == s[(l.id * 3 + 1) % l.size] && l.first == s[0]);
        CHECK(l.id + 1 == l.size || l.left == s[l.id + 1]);
        CHECK(l.id == 0 || l.right == s[l.id - 1]);
        CHECK((l.id ^ 1) >= l.size || l.flip == s[l.id ^ 1]);
        CHECK(l.excl == before && l.incl == before + v[i] && l.top == top);
        CHECK(l.any == (top > 97) && l.all == (low > 2));
    }
    sycl::free(v, q), sycl::free(o, q);
    return pass();
}
