// Kernel arguments by value: padded, packed, nested, over-aligned, large, zero, and with pointers.
#include "check.hpp"

struct Padded {
    char tag;
    double weight;
    bool flag;
    short steps[3];
};

struct [[gnu::packed]] Packed {
    char tag;
    int count;
    long long total;
};

struct alignas(64) Nested {
    Padded parts[3];
    sycl::float3 direction;
    union {
        unsigned whole;
        unsigned char bytes[4];
    };
    const int *table;
};

int main() {
    sycl::queue queue;
    Arena arena(queue);

    Packed packed{'p', -77, 1LL << 40};
    Nested nested{{{1, 0.5, true, {1, 2, 3}}, {2, 8, false, {4, 5, 6}}, {3, -2, true, {7, 8, 9}}},
                  {1, 2, 4},
                  {0x04030201},
                  arena.random<int>(64, -100, 100)};
    CHECK(agrees_with_host(queue, 64, [=](int i) {
        const Padded &part = nested.parts[i % 3];
        double value = part.flag ? part.weight * part.steps[i / 3 % 3] : part.tag;
        value += nested.direction[i % 3] + nested.bytes[i % 4] + nested.table[i];
        return value + packed.tag + packed.count + packed.total;
    }));

    // A work-item that changes its copy leaves the others' alone.
    CHECK(agrees_with_host(queue, 64, [=](int i) {
        Nested copy = nested;
        copy.parts[i % 3].steps[1] = i;
        return copy.parts[0].steps[1] + 10 * copy.parts[1].steps[1] + 100 * copy.parts[2].steps[1];
    }));

    std::array<unsigned short, 700> large;
    std::iota(large.begin(), large.end(), 1000);
    CHECK(agrees_with_host(queue, 700, [=](int i) { return large[i * 3 % 700]; }));

    // The adapters send eight zero bytes as a null pointer.
    for (long long wide : {0LL, -5LL}) {
        signed char narrow = wide;
        bool flag = wide;
        double real = wide;
        const int *pointer = wide ? nested.table : nullptr;
        CHECK(agrees_with_host(queue, 8, [=](int i) {
            return wide + narrow + flag + real + (pointer ? pointer[i] : 1);
        }));
    }
    return pass();
}
