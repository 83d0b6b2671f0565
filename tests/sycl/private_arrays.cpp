// Calls that stay calls, and private arrays that are indexed, copied and passed by pointer.
#include "check.hpp"

struct Summary {
    short median;
    char runs;
    long long weighted;
    bool operator==(const Summary &other) const {
        return median == other.median && runs == other.runs && weighted == other.weighted;
    }
};

[[gnu::noinline]] static void insertion_sort(short *values, int count) {
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && values[j] < values[j - 1]; j--)
            std::swap(values[j], values[j - 1]);
}

[[gnu::noinline]] static Summary summarise(std::array<short, 37> values, int count) {
    insertion_sort(values.data(), count);
    Summary summary{values[count / 2], 1, 0};
    for (int i = 1; i < count; i++) {
        summary.runs += values[i] != values[i - 1];
        summary.weighted += values[i] * i;
    }
    return summary;
}

static Summary sort_a_copy(int seed) {
    std::array<short, 37> values{};
    for (int i = seed % 3; i < 37; i++)
        values[i] = (seed * 31 + i * i * 17) % 23 - 11;
    Summary summary = summarise(values, 1 + seed % 37);
    summary.weighted += values[seed % 37];
    return summary;
}

static int edit_distance(int a, int b) {
    unsigned char table[13][13];
    for (int i = 0; i <= 12; i++)
        table[i][0] = table[0][i] = i;
    for (int i = 1; i <= 12; i++) {
        for (int j = 1; j <= 12; j++) {
            int replace = table[i - 1][j - 1] + ((a >> i & 1) != (b >> j & 1));
            table[i][j] = std::min(replace, std::min(table[i - 1][j], table[i][j - 1]) + 1);
        }
    }
    return table[12 - a % 3][12 - b % 5];
}

// Walks a binary tree with a stack of its own, as ray tracers do.
static unsigned walk(unsigned limit) {
    struct Frame {
        unsigned node;
        char depth;
    } stack[300] = {{1, 0}};
    unsigned trace = 0;
    for (int size = 1; size > 0;) {
        Frame frame = stack[--size];
        trace = trace * 3 + frame.depth;
        for (unsigned child : {2 * frame.node, 2 * frame.node + 1})
            if (child < limit)
                stack[size++] = {child, char(frame.depth + 1)};
    }
    return trace;
}

int main() {
    sycl::queue queue;
    CHECK(agrees_with_host(queue, 500, [](int i) { return sort_a_copy(i); }));
    CHECK(agrees_with_host(queue, 500, [](int i) { return edit_distance(i * 16, i * 13); }));
    CHECK(agrees_with_host(queue, 300, [](int i) { return walk(i); }));
    return pass();
}
