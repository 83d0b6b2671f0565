// Combined and collapsed loops, schedules, atomics, device functions and maths.
#include "check.hpp"

#include <cmath>

#pragma omp declare target
int weights[4] = {1, 10, 100, 1000};

int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
#pragma omp end declare target

int main() {
    const int rows = 37, columns = 129, count = rows * columns;
    std::vector<float> xs(count), ys(count, 2);
    std::iota(xs.begin(), xs.end(), 0);
    float *x = xs.data(), *y = ys.data();

#pragma omp target teams distribute parallel for map(to : x[:count]) map(y[:count])
    for (int i = 0; i < count; i++)
        y[i] += 3 * x[i];
    for (int i = 0; i < count; i++)
        CHECK(y[i] == 2 + 3 * i);

#pragma omp target teams distribute parallel for simd collapse(2) map(from : y[:count])
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            y[row * columns + column] = std::sqrt(float(row)) + std::sin(float(column));
    for (int i = 0; i < count; i++)
        CHECK(std::fabs(y[i] - std::sqrt(i / columns) - std::sin(i % columns)) < 1e-4);

    weights[2] = 200;
#pragma omp target update to(weights)
#pragma omp target parallel for schedule(static, 3) map(from : y[:count])
    for (int i = 0; i < count; i++)
        y[i] = weights[i % 4] + fibonacci(i % 11);
    for (int i = 0; i < count; i++)
        CHECK(y[i] == weights[i % 4] + fibonacci(i % 11));

    int bins[7] = {};
    double halves = 0;
#pragma omp target teams loop map(bins, halves)
    for (int i = 0; i < 7000; i++) {
#pragma omp atomic
        bins[i % 7] += 2;
#pragma omp atomic
        halves += 0.5;
    }
    for (int bin : bins)
        CHECK(bin == 2000);
    CHECK(halves == 3500);
    return pass();
}
