// Switches, nested loops that are left early, and loops with more than one entry.
#include "check.hpp"

static unsigned interpret(unsigned program) {
    unsigned value = program;
    for (unsigned code = program * 2654435761u; code != 0; code >>= 3) {
        switch (code & 7) {
        case 0:
            continue;
        case 1:
            value += 11;
            [[fallthrough]];
        case 2:
            value *= 3;
            break;
        case 4:
            if (value % 5 == 0)
                return value;
            break;
        case 6:
            while (value % 4 != 0)
                value += 7;
            break;
        default:
            value ^= code;
        }
        value++;
    }
    return ~value;
}

static int wide_switch(uint64_t key) {
    switch (key << 32 | key % 3) {
    case 0:
        return 5;
    case 0x100000001:
        return 17;
    case 0x2900000002:
        return -4;
    default:
        return int(key);
    }
}

static int first_sum_of_squares(int n) {
    int visited = 0;
    for (int a = 1; a * a < n; a++) {
        if (a % 7 == n % 7)
            continue;
        for (int b = a;; b++, visited++) {
            if (a * a + b * b > n)
                break;
            if (a * a + b * b == n)
                goto found;
        }
    }
    return -visited;
found:
    return visited;
}

// Each label can be reached first, so no block dominates the cycle.
static unsigned irreducible(unsigned n) {
    unsigned trace = 1;
    if (n % 3 == 1)
        goto second;
    if (n % 3 == 2)
        goto third;
first:
    trace = trace * 5 + 1;
    if (n % 4 == 0 && n > 0) {
        n -= 3;
        goto third;
    }
second:
    trace = trace * 7 + n;
    if (n < 2)
        return trace;
    n /= 2;
    if (trace & 4)
        goto first;
third:
    trace ^= trace >> 3;
    if (n % 5 == 0)
        goto second;
    n--;
    goto first;
}

int main() {
    sycl::queue queue;
    CHECK(agrees_with_host(queue, 1000, [](int i) { return interpret(i); }));
    CHECK(agrees_with_host(queue, 100, [](int i) { return wide_switch(i); }));
    CHECK(agrees_with_host(queue, 1000, [](int i) { return first_sum_of_squares(i); }));
    CHECK(agrees_with_host(queue, 1000, [](int i) { return irreducible(i); }));
    return pass();
}
