// zerun's builtins between two SYCL kernels, on the queue's own command list and on USM memory.
#include "check.hpp"

#include <zerun.h>

#include <sycl/ext/oneapi/backend/level_zero.hpp>

constexpr auto level_zero = sycl::backend::ext_oneapi_level_zero;
constexpr int side = 8, count = side * side;

// Labels in blocks of 2 × 2, numbered from 100. The four in the middle touch no edge.
static void draw_labels(sycl::queue &queue, uint32_t *labels) {
    queue.parallel_for(
        count, [=](sycl::id<1> i) { labels[i] = 100 + i / side / 2 * (side / 2) + i % side / 2; });
}

static ze_event_handle_t new_event(ze_context_handle_t context) {
    ze_event_pool_desc_t one_event{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                   ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_desc_t first{ZE_STRUCTURE_TYPE_EVENT_DESC};
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    CHECK(zeEventPoolCreate(context, &one_event, 0, nullptr, &pool) == ZE_RESULT_SUCCESS);
    CHECK(zeEventCreate(pool, &first, &event) == ZE_RESULT_SUCCESS);
    return event;
}

int main() {
    sycl::queue queue{{sycl::property::queue::in_order(),
                       sycl::ext::intel::property::queue::immediate_command_list()}};
    Arena arena(queue);
    uint32_t *labels = sycl::malloc_device<uint32_t>(count, queue);
    uint32_t *inner = arena.zeros<uint32_t>(count), *counts = arena.zeros<uint32_t>(2);
    zerun_builtins_handle_t builtins;
    CHECK(zerunBuiltinsCreate(sycl::get_native<level_zero>(queue.get_context()),
                              sycl::get_native<level_zero>(queue.get_device()),
                              &builtins) == ZE_RESULT_SUCCESS);

    zerun_exclude_edges_desc_t request{ZERUN_STRUCTURE_TYPE_EXCLUDE_EDGES_DESC,
                                       nullptr,
                                       ZERUN_TYPE_U32,
                                       labels,
                                       inner,
                                       counts,
                                       {side, side, 1}};
    draw_labels(queue, labels);
    queue.wait();
    auto list = std::get<ze_command_list_handle_t>(sycl::get_native<level_zero>(queue));
    ze_event_handle_t done = new_event(sycl::get_native<level_zero>(queue.get_context()));
    ze_result_t appended = zerunAppendExcludeEdges(builtins, list, &request, done, 0, nullptr);
    if (appended != ZE_RESULT_SUCCESS)
        std::puts(zerunGetLastError());
    CHECK(appended == ZE_RESULT_SUCCESS);
    sycl::event excluded = sycl::make_event<level_zero>(
        {done, sycl::ext::oneapi::level_zero::ownership::keep}, queue.get_context());
    queue.parallel_for(count, excluded, [=](sycl::id<1> i) { inner[i] *= 10; }).wait();

    CHECK(counts[0] == 4 && counts[1] == 12);
    for (int i = 0; i < count; i++) {
        int row = i / side / 2, column = i % side / 2;
        bool survives = row % 3 != 0 && column % 3 != 0;
        CHECK(inner[i] == (survives ? 10 * (2 * (row - 1) + column) : 0));
    }

    CHECK(zerunBuiltinsDestroy(builtins) == ZE_RESULT_SUCCESS);
    sycl::free(labels, queue);
    return pass();
}
