// Reductions over teams and threads: built-in operators, arrays, and one of the user's.
#include "check.hpp"

#include <complex>

struct Extremes {
    int least, greatest;
};

#pragma omp declare reduction(widen:Extremes : omp_out = {                                        \
    omp_in.least < omp_out.least ? omp_in.least : omp_out.least,                                   \
    omp_in.greatest > omp_out.greatest ? omp_in.greatest : omp_out.greatest})                      \
    initializer(omp_priv = {1 << 30, -(1 << 30)})

int main() {
    const int count = 100003;
    long sum = 0;
    double half_sum = 0;
    int greatest = -1;
    unsigned parity = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum, half_sum)                      \
    reduction(max : greatest) reduction(^ : parity)
    for (int i = 0; i < count; i++) {
        sum += i;
        half_sum += 0.5 * i;
        greatest = greatest > i % 977 ? greatest : i % 977;
        parity ^= i;
    }
    CHECK(sum == long(count) * (count - 1) / 2);
    CHECK(half_sum == 0.5 * sum);
    CHECK(greatest == 976);
    CHECK(parity == count);

    int bins[5] = {};
#pragma omp target teams distribute parallel for reduction(+ : bins[:5])
    for (int i = 0; i < 5000; i++)
        bins[i % 5] += i % 5;
    for (int bin = 0; bin < 5; bin++)
        CHECK(bins[bin] == 1000 * bin);

    Extremes extremes = {1 << 30, -(1 << 30)};
#pragma omp target parallel for reduction(widen : extremes)
    for (int i = 0; i < 1000; i++) {
        int value = i * 37 % 1000 - 400;
        extremes = {std::min(extremes.least, value), std::max(extremes.greatest, value)};
    }
    CHECK(extremes.least == -400 && extremes.greatest == 599);
    return pass();
}
