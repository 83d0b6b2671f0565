// Pointers whose address space is known only at run time, and pointers kept in memory.
#include "check.hpp"

using Space = sycl::access::address_space;

struct Node {
    int value;
    Node *next;
};

[[gnu::noinline]] static int add_to(int *place, int amount) {
    return *place += amount;
}

template <Space space> static bool lies_in(int *pointer) {
    return sycl::address_space_cast<space, sycl::access::decorated::no>(pointer) != nullptr;
}

static void choose_among_spaces(sycl::queue &queue, Arena &arena) {
    const int count = 192;
    int *global = arena.zeros<int>(count), *sums = arena.zeros<int>(count);
    int *spaces = arena.zeros<int>(count);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::local_accessor<int> local(64, handler);
            handler.parallel_for(sycl::nd_range<1>(count, 64), [=](sycl::nd_item<1> item) {
                int i = item.get_global_id(0), lane = item.get_local_id(0), own = 3000;
                global[i] = 1000;
                local[lane] = 2000;
                int *places[] = {&global[i], &local[lane], &own};
                int *place = places[i % 3];
                sums[i] = add_to(place, i) + global[i] + 2 * local[lane] + 3 * own;
                spaces[i] = lies_in<Space::global_space>(place) +
                            2 * lies_in<Space::local_space>(place) +
                            4 * lies_in<Space::private_space>(place);
            });
        })
        .wait();
    for (int i = 0; i < count; i++) {
        CHECK(sums[i] == 14000 + (i % 3 + 1) * (1000 + i) + i);
        CHECK(spaces[i] == 1 << i % 3);
    }
}

// Each list starts in private memory and goes on in global memory.
static void follow_lists(sycl::queue &queue, Arena &arena) {
    Node *nodes = arena.zeros<Node>(200);
    for (int i = 0; i < 200; i++)
        nodes[i] = {i * i, i < 3 ? nullptr : &nodes[i * 2 / 3]};
    CHECK(agrees_with_host(queue, 200, [=](int i) {
        Node second{7, &nodes[i]}, first{-i, i % 4 ? &second : nullptr};
        long sum = 0;
        for (const Node *node = &first; node; node = node->next)
            sum = sum * 2 + node->value;
        return sum;
    }));
    CHECK(agrees_with_host(queue, 200, [=](int i) {
        auto address = reinterpret_cast<uintptr_t>(nodes) + i * sizeof(Node);
        Node *next = reinterpret_cast<Node *>(address)->next;
        return next > nodes + 20 ? next - nodes : -1;
    }));
}

int main() {
    sycl::queue queue;
    Arena arena(queue);
    choose_among_spaces(queue, arena);
    follow_lists(queue, arena);
    return pass();
}
