// Matrix product through local-memory tiles and barriers; sizes are not tile multiples.
#include "check.hpp"

int main() {
    sycl::queue q;
    constexpr int M = 70, K = 100, N = 90, T = 16;
    float *a = sycl::malloc_shared<float>(M * K, q), *b = sycl::malloc_shared<float>(K * N, q);
    float *c = sycl::malloc_shared<float>(M * N, q);
    for (int i = 0; i < M * K; i++)
        a[i] = float(i * 5 % 13 - 6); // small integers: sums are exact
    for (int i = 0; i < K * N; i++)
        b[i] = float(i * 3 % 11 - 5);
    q.submit([&](sycl::handler &h) {
         sycl::local_accessor<float, 2> ta({T, T}, h), tb({T, T}, h);
         sycl::range<2> global((M + T - 1) / T * T, (N + T - 1) / T * T);
         h.parallel_for(sycl::nd_range<2>(global, {T, T}), [=](sycl::nd_item<2> it) {
             int y = it.get_global_id(0), x = it.get_global_id(1);
             int ly = it.get_local_id(0), lx = it.get_local_id(1);
             float sum = 0;
             for (int k0 = 0; k0 < K; k0 += T) {
                 ta[ly][lx] = y < M && k0 + lx < K ? a[y * K + k0 + lx] : 0.f;
                 tb[ly][lx] = x < N && k0 + ly < K ? b[(k0 + ly) * N + x] : 0.f;
                 sycl::group_barrier(it.get_group());
                 for (int k = 0; k < T; k++)
                     sum += ta[ly][k] * tb[k][lx];
                 sycl::group_barrier(it.get_group());
             }
             if (y < M && x < N)
                 c[y * N + x] = sum;
         });
     }).wait();
    for (int y = 0; y < M; y++)
        for (int x = 0; x < N; x++) {
            float want = 0;
            for (int k = 0; k < K; k++)
                want += a[y * K + k] * b[k * N + x];
            CHECK(c[y * N + x] == want);
        }
    for (float *p : {a, b, c})
        sycl::free(p, q);
    return pass();
}
