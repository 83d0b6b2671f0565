// Memory and events that two processes share.
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

enum { BYTES = 3 << 20, FILLED = 0, ANSWERED = 1 };

typedef struct {
    ze_ipc_mem_handle_t memory;
    ze_ipc_event_pool_handle_t events;
} handles;

static void fill(ze_command_list_handle_t list, void* to, char letter, size_t bytes,
                 ze_event_handle_t signal) {
    OK(zeCommandListAppendMemoryFill(list, to, &letter, 1, bytes, signal, 0, NULL));
}

// Runs this program again for `scenario`, with the handles as its input.
static pid_t start_partner(const char* scenario, handles sent) {
    int ends[2];
    TRUE(pipe(ends) == 0 && write(ends[1], &sent, sizeof sent) == sizeof sent);
    pid_t partner = fork();
    if (partner == 0) {
        dup2(ends[0], STDIN_FILENO);
        execl("/proc/self/exe", "client", scenario, NULL);
        _exit(1);
    }
    return partner;
}

// Its queue waits for the first half to be filled, and copies that to the second.
SCENARIO(answer_through_shared_memory) {
    handles received;
    char* memory;
    ze_event_pool_handle_t pool;
    TRUE(read(STDIN_FILENO, &received, sizeof received) == sizeof received);
    open_device();
    OK(zeMemOpenIpcHandle(context, device, received.memory, 0, (void**)&memory));
    OK(zeEventPoolOpenIpcHandle(context, received.events, &pool));
    ze_event_handle_t filled = new_event(pool, FILLED), answered = new_event(pool, ANSWERED);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryCopy(list, memory + BYTES / 2, memory, BYTES / 2, answered, 1,
                                     &filled));
    finish(list);
    OK(zeMemCloseIpcHandle(context, memory));
    OK(zeEventDestroy(filled));
    OK(zeEventDestroy(answered));
    OK(zeEventPoolCloseIpcHandle(pool));
}

SCENARIO(share_memory_and_events) {
    open_device();
    char *memory = device_memory(BYTES), *result = host_memory(BYTES);
    ze_event_pool_handle_t pool = new_pool(ZE_EVENT_POOL_FLAG_IPC, NULL);
    ze_event_handle_t filled = new_event(pool, FILLED), answered = new_event(pool, ANSWERED);
    ze_command_list_handle_t list = new_list();
    fill(list, memory, 'a', BYTES, NULL);
    finish(list);

    handles sent;
    OK(zeMemGetIpcHandle(context, memory, &sent.memory));
    OK(zeEventPoolGetIpcHandle(pool, &sent.events));
    pid_t partner = start_partner("--answer-through-shared-memory", sent);
    list = new_list();
    fill(list, memory, 'b', 100, filled);
    OK(zeCommandListAppendMemoryCopy(list, result, memory, BYTES, NULL, 1, &answered));
    finish(list);
    for (size_t i = 0; i < BYTES; i++) {
        EQUAL(result[i], i % (BYTES / 2) < 100 ? 'b' : 'a');
    }
    int status;
    TRUE(waitpid(partner, &status, 0) == partner && status == 0);

    void* opened;
    release(memory);
    REFUSED(zeMemOpenIpcHandle(context, device, sent.memory, 0, &opened), INVALID_ARGUMENT);
    release(result);
}

CASE(a_damaged_ipc_handle_is_refused) {
    void *memory = device_memory(64), *opened;
    ze_ipc_mem_handle_t whole;
    OK(zeMemGetIpcHandle(context, memory, &whole));
    int refused = 0;
    for (size_t i = 0; i < sizeof whole.data; i++) {
        ze_ipc_mem_handle_t damaged = whole;
        damaged.data[i] ^= 0x40;
        ze_result_t result = zeMemOpenIpcHandle(context, device, damaged, 0, &opened);
        if (result == ZE_RESULT_SUCCESS) {
            OK(zeMemCloseIpcHandle(context, opened));
        } else {
            REFUSED(result, INVALID_ARGUMENT);
            refused++;
        }
    }
    // The others name the file in a second way, or another part of it.
    TRUE(refused >= 40);
    release(memory);
}
