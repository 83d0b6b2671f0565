// Hundreds of small launches in a row, with queries, copies and another queue's work among them.
#include "check.hpp"

int main() {
    sycl::queue queue{sycl::property::queue::in_order{}};
    sycl::queue other{queue.get_context(), queue.get_device()};
    Arena arena(queue);
    unsigned *state = sycl::malloc_device<unsigned>(1, queue), *seen = arena.zeros<unsigned>(64);
    unsigned wanted = 0, sent = 0;
    queue.memset(state, 0, sizeof *state);

    for (int round = 0; round < 12; round++) {
        sycl::event middle;
        for (unsigned i = 0; i < 300; i++) {
            // A loop makes a launch one that may be long.
            unsigned trips = round % 2 ? 1 + i % 3 : 1;
            wanted = (wanted + i * trips) * 3;
            auto done = round % 2 == 0 ? queue.single_task([=] { *state = (*state + i) * 3; })
                                       : queue.single_task([=] {
                                             for (volatile unsigned n = 0; n < trips; n = n + 1)
                                                 *state += i;
                                             *state *= 3;
                                         });
            if (i == 150)
                middle = done;
        }
        if (round % 3 == 0) {
            using namespace sycl::info;
            while (middle.get_info<event::command_execution_status>() !=
                   event_command_status::complete) {
            }
        } else if (round % 3 == 1) {
            auto last = queue.single_task([=] { *state += 1; });
            other.single_task(last, [=] { seen[round] = *state; }).wait();
            CHECK(seen[round] == ++wanted);
        }
        queue.copy(state, &sent, 1).wait();
        CHECK(sent == wanted);
    }
    sycl::free(state, queue);
    return pass();
}
