// A mapper that follows a pointer, data that stays on the device, and the memory routines.
#include "check.hpp"

struct Series {
    int count;
    double *values;
};

#pragma omp declare mapper(Series series) map(series, series.values[:series.count])

int main() {
    std::vector<double> values(1000, 1.5);
    Series series = {int(values.size()), values.data()};
#pragma omp target enter data map(to : series)
    for (int pass = 0; pass < 3; pass++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < series.count; i++)
            series.values[i] += i;
    }
    CHECK(values[7] == 1.5);
#pragma omp target exit data map(from : series)
    for (int i = 0; i < series.count; i++)
        CHECK(values[i] == 1.5 + 3 * i);

    const int device = omp_get_default_device(), host = omp_get_initial_device();
    const size_t bytes = values.size() * sizeof(double);
    auto *squares = static_cast<double *>(omp_target_alloc(bytes, device));
#pragma omp target teams distribute parallel for is_device_ptr(squares)
    for (int i = 0; i < 1000; i++)
        squares[i] = i * i;
    CHECK(omp_target_memcpy(values.data(), squares, bytes, 0, 0, host, device) == 0);
    omp_target_free(squares, device);
    CHECK(values[999] == 999 * 999);
    return pass();
}
