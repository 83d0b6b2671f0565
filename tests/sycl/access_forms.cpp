// Each form of access, in groups of each width, changes memory just as a loop on the host does.
#include "check.hpp"

constexpr int WIDTH = 192, HEIGHT = 4, COUNT = WIDTH * HEIGHT, ROOM = 8 * COUNT;

// `body(to, from, x, y, k)` may touch ROOM elements. `k` is a value that the compiler cannot see.
template <class T, class Body> void compare(sycl::queue &queue, int line, int k, Body body) {
    Arena arena(queue);
    T *from = arena.random<T>(ROOM, 0, 99), *to = arena.zeros<T>(ROOM);
    std::vector<T> wanted(ROOM, T(101));
    for (int i = 0; i < COUNT; i++)
        body(wanted.data(), from, i % WIDTH, i / WIDTH, k);
    for (auto group : {sycl::range(1, 1), {4, 4}, {2, 8}, {4, 12}, {2, 16}, {1, 48}, {2, 64}}) {
        std::fill_n(to, ROOM, T(101));
        queue
            .parallel_for(sycl::nd_range<2>({HEIGHT, WIDTH}, group),
                          [=](sycl::nd_item<2> item) {
                              body(to, from, item.get_global_id(1), item.get_global_id(0), k);
                          })
            .wait();
        check(std::equal(wanted.begin(), wanted.end(), to), __FILE__, line, "the same memory");
    }
}

#define COMPARE(T, hidden, ...)                                                                    \
    compare<T>(queue, __LINE__, hidden, [](T *to, const T *from, int x, int y, int k) {            \
        [[maybe_unused]] int i = y * WIDTH + x;                                                    \
        __VA_ARGS__;                                                                               \
    })

template <class T, int N> void records(sycl::queue &queue) {
    struct Record {
        T fields[N];
    };
    COMPARE(T, 30, {
        Record record = reinterpret_cast<const Record *>(from)[i];
        record.fields[N - 1] += record.fields[0];
        if (record.fields[1] > k)
            reinterpret_cast<Record *>(to)[i] = record;
        else
            to[N * i + 1] = record.fields[N - 1];
    });
}

void indices(sycl::queue &queue) {
    COMPARE(int, 3, to[i] = from[i / 2] + from[i % 4] * from[i ^ 1] - from[(i + k) >> 3]);
    COMPARE(short, 5, to[COUNT - i] = from[sycl::clamp(x - k, 0, 150)] + from[(i + k) & 63]);
    COMPARE(double, 7, to[x * HEIGHT + y] = from[i % k] + from[i / k] + from[(i & ~7) + y]);
    COMPARE(int, 250, to[i] = from[uint8_t(i + k)] + from[200 + int8_t(i + k)]);
    COMPARE(float, -100, to[i] = from[size_t(unsigned(k) + unsigned(x)) % ROOM]);
}

void divisions(sycl::queue &queue) {
    for (int divisor : {1, -1, 2, 7, -7, 641, 1 << 24 | 1, INT32_MAX, INT32_MIN}) {
        COMPARE(int64_t, divisor, {
            unsigned word = i < 8 ? ~unsigned(i) : i * 2654435761u;
            uint64_t wide = uint64_t(word) << (x / 48 * 10);
            to[i] = word / unsigned(k);
            to[i + COUNT] = int(word | 1) % k;
            to[i + 2 * COUNT] = int(word | 1) / k;
            to[i + 3 * COUNT] = wide % uint64_t(k);
            to[i + 4 * COUNT] = -int64_t(wide) / k;
        });
    }
}

void few_lanes(sycl::queue &queue) {
    COMPARE(int, 37, if (x == k) for (int j = 0; j < k; j++) to[y * k + j] = from[x + j] + x);
    COMPARE(int, 0, if (x % 16 == k) to[i / 16] = from[i] * x; else if (x != 5) to[COUNT + i] = x);
    COMPARE(int, 9, {
        int sum = 0;
        for (int j = 0; j < from[i]; j++)
            sum += from[from[i + j] * k];
        to[i] = sum;
    });
}

void atomics_on_one_word(sycl::queue &queue) {
    Arena arena(queue);
    int *next = arena.zeros<int>(1), *taken = arena.zeros<int>(3 * COUNT);
    float *sum = arena.zeros<float>(1);
    queue
        .parallel_for(sycl::nd_range<1>(COUNT, 64),
                      [=](sycl::nd_item<1> item) {
                          constexpr auto order = sycl::memory_order::relaxed;
                          constexpr auto scope = sycl::memory_scope::device;
                          int count = item.get_global_id(0) % 3;
                          if (count == 0)
                              return;
                          int first = sycl::atomic_ref<int, order, scope>(*next).fetch_add(count);
                          for (int j = 0; j < count; j++)
                              taken[first + j]++;
                          sycl::atomic_ref<float, order, scope>(*sum) += count;
                      })
        .wait();
    CHECK(*next == COUNT && *sum == COUNT);
    CHECK(std::count(taken, taken + COUNT, 1) == COUNT);
}

int main() {
    sycl::queue queue;
    records<uint8_t, 3>(queue);
    records<short, 2>(queue);
    records<float, 4>(queue);
    records<int, 7>(queue);
    records<double, 3>(queue);
    indices(queue);
    divisions(queue);
    few_lanes(queue);
    atomics_on_one_word(queue);
    return pass();
}
