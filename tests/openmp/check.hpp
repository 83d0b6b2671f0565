// What the OpenMP programs share.
#pragma once

#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define CHECK(...) check((__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

inline void check(bool holds, const char *file, int line, const char *text) {
    if (!holds) {
        std::printf("FAIL %s:%d: %s\n", file, line, text);
        std::exit(1);
    }
}

// Passes only if target regions do not fall back to the host.
inline int pass() {
    int is_host = 1;
#pragma omp target map(from : is_host)
    is_host = omp_is_initial_device();
    CHECK(!is_host);
    std::puts("PASS");
    return 0;
}
