// `restrict` holds within one call, so a kernel's own pointers may overlap in spite of it.
#include "check.hpp"

static void add_one(const int *__restrict from, int *__restrict to) {
    *to = *from + 1;
}

constexpr int WIDTH = 1 << 14, ROWS = 40;

static void add_to_rows(sycl::queue &queue, const int *from, int *to, int rows) {
    queue.parallel_for(sycl::nd_range<1>(WIDTH, 64), [=](sycl::nd_item<1> item) {
        for (int i = item.get_global_id(0); i < rows * WIDTH; i += WIDTH)
            add_one(from + i, to + i);
    });
}

int main() {
    sycl::queue queue{sycl::property::queue::in_order{}};
    Arena arena(queue);
    int *first = arena.zeros<int>((ROWS + 1) * WIDTH), *second = arena.zeros<int>(ROWS * WIDTH);

    // Each row is made of the one that was just written.
    add_to_rows(queue, first, first + WIDTH, ROWS);
    // Each launch reads what the one before has just written.
    for (int round = 0; round < 20; round++) {
        add_to_rows(queue, first, second, ROWS);
        add_to_rows(queue, second, first, ROWS);
    }
    queue.wait();
    for (int i = 0; i < ROWS * WIDTH; i++)
        CHECK(first[i] == i / WIDTH + 40);
    return pass();
}
