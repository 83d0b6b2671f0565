// Target tasks that only their dependencies order.
#include "check.hpp"

int main() {
    const int count = 4096;
    std::vector<int> as(count), bs(count), cs(count);
    int *a = as.data(), *b = bs.data(), *c = cs.data();
#pragma omp target data map(alloc : a[:count], b[:count]) map(from : c[:count])
    {
#pragma omp target teams distribute parallel for nowait depend(out : a[0])
        for (int i = 0; i < count; i++)
            a[i] = i;
#pragma omp target teams distribute parallel for nowait depend(out : b[0])
        for (int i = 0; i < count; i++)
            b[i] = 2 * i;
#pragma omp target teams distribute parallel for nowait depend(in : a[0], b[0])
        for (int i = 0; i < count; i++)
            c[i] = a[i] + b[count - 1 - i];
#pragma omp taskwait
    }
    for (int i = 0; i < count; i++)
        CHECK(c[i] == i + 2 * (count - 1 - i));
    return pass();
}
