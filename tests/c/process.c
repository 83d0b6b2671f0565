// The driver as a guest in the program's process: its threads, signals, stacks and children.
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

EMBED(host_state);

static ze_module_handle_t new_host_state_module(void) {
    ze_module_desc_t desc = module_desc(NULL);
    desc.inputSize = host_state_end - host_state_start;
    desc.pInputModule = host_state_start;
    ze_module_handle_t module;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    return module;
}

// Has the queue's thread and the pool's exist.
static void fill_and_wait(void* memory, size_t bytes) {
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, memory, "x", 1, bytes, NULL, 0, NULL));
    finish(list);
}

CASE(the_drivers_threads_leave_signals_to_the_program) {
    enum { BYTES = 4 << 20 };
    void* memory = device_memory(BYTES);
    fill_and_wait(memory, BYTES);
    sigset_t wanted, before;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    EQUAL(pthread_sigmask(SIG_BLOCK, &wanted, &before), 0);
    EQUAL(sigismember(&before, SIGTERM), 0);
    // Any thread that does not block it would take it, which ends the process.
    kill(getpid(), SIGTERM);
    usleep(20000);
    EQUAL(sigwaitinfo(&wanted, NULL), SIGTERM);
    EQUAL(pthread_sigmask(SIG_SETMASK, &before, NULL), 0);
    release(memory);
}

static void* execute_repeatedly(void* list) {
    // The queue's own thread may be quicker in some rounds.
    for (int round = 0; round < 20; round++) {
        execute(list);
    }
    return NULL;
}

CASE(a_thread_with_a_small_stack_can_wait_for_a_kernel_with_a_large_frame) {
    enum { ITEMS = 32, ROUNDS = 1 };
    ze_module_handle_t module = new_host_state_module();
    ze_kernel_handle_t kernel = new_kernel(module, "spill", ITEMS);
    uint32_t* out = host_memory(ITEMS * 16 * sizeof *out);
    uint32_t rounds = ROUNDS, expected = 0;
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof rounds, &rounds));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, 1);
    OK(zeCommandListClose(list));

    pthread_attr_t attributes;
    pthread_t thread;
    size_t least = sysconf(_SC_THREAD_STACK_MIN), bytes = 32 << 10;
    pthread_attr_init(&attributes);
    EQUAL(pthread_attr_setstacksize(&attributes, least > bytes ? least : bytes), 0);
    EQUAL(pthread_create(&thread, &attributes, execute_repeatedly, list), 0);
    pthread_join(thread, NULL);
    for (uint32_t value = 0; value < 16; value++) {
        uint32_t start = (10 * (value / 4 + 1) + value % 4) * 16;
        expected += start * start;
    }
    EQUAL(out[0], expected);
    OK(zeCommandListDestroy(list));
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    release(out);
}

// Runs `body` in a child, which must end well and soon. Its exit handlers run too.
static void in_child(void (*body)(void)) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        body();
        exit(0);
    }
    int status;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}

static struct {
    ze_command_list_handle_t list;
    ze_event_handle_t gate, done;
    ze_module_handle_t module;
    void* memory;
} inherited;

static void use_what_is_inherited(void) {
    REFUSED(zeEventHostSignal(inherited.gate), DEVICE_LOST);
    REFUSED(zeEventHostSynchronize(inherited.done, FOREVER), DEVICE_LOST);
    REFUSED(zeEventQueryStatus(inherited.done), DEVICE_LOST);
    REFUSED(zeCommandListAppendBarrier(inherited.list, NULL, 0, NULL), DEVICE_LOST);
    REFUSED(zeDeviceGetStatus(device), DEVICE_LOST);

    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    ze_kernel_handle_t kernel = new_kernel(inherited.module, "add_to_total", 1);
    ze_event_handle_t done = new_event(new_pool(0, NULL), 0);
    ze_group_count_t one = {1, 1, 1};
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof(void*), NULL));
    REFUSED(zeCommandListAppendLaunchKernel(list, kernel, &one, done, 0, NULL), DEVICE_LOST);

    ze_module_desc_t desc = module_desc(NULL);
    ze_module_handle_t module;
    REFUSED(zeModuleCreate(context, device, &desc, &module, NULL), DEVICE_LOST);
    check_description("fork");
    release(inherited.memory);
    OK(zeCommandListDestroy(inherited.list));
}

CASE(a_forked_child_gets_errors_at_once_and_the_parent_goes_on) {
    enum { BYTES = 1 << 20 };
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    inherited.list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    inherited.gate = new_event(pool, 0);
    inherited.done = new_event(pool, 1);
    inherited.module = new_module(NULL);
    inherited.memory = device_memory(BYTES);
    OK(zeCommandListAppendMemoryFill(
        inherited.list, inherited.memory, "x", 1, BYTES, inherited.done, 1, &inherited.gate));
    in_child(use_what_is_inherited);
    OK(zeEventHostSignal(inherited.gate));
    OK(zeEventHostSynchronize(inherited.done, FOREVER));
    OK(zeCommandListDestroy(inherited.list));
    OK(zeModuleDestroy(inherited.module));
    release(inherited.memory);
}

static void open_and_fill(void) {
    open_device();
    fill_and_wait(device_memory(1 << 20), 1 << 20);
}

SCENARIO(fork_before_any_work) {
    OK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    in_child(open_and_fill);
    open_and_fill();
}

static pthread_mutex_t program_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static void count_under_lock(void* calls) {
    EQUAL(pthread_mutex_lock(&program_lock), 0);
    ++*(int*)calls;
    pthread_mutex_unlock(&program_lock);
}

CASE(a_host_function_runs_neither_inside_its_append_nor_inside_a_query) {
    if (!zeCommandListAppendHostFunction) {
        return;
    }
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    ze_event_handle_t done = new_event(new_pool(0, NULL), 0);
    int calls = 0;
    pthread_mutex_lock(&program_lock);
    OK(zeCommandListAppendHostFunction(list, count_under_lock, &calls, NULL, done, 0, NULL));
    EQUAL(zeEventQueryStatus(done), ZE_RESULT_NOT_READY);
    EQUAL(zeEventHostSynchronize(done, MILLISECOND), ZE_RESULT_NOT_READY);
    pthread_mutex_unlock(&program_lock);
    OK(zeEventHostSynchronize(done, FOREVER));
    EQUAL(calls, 1);
    OK(zeCommandListDestroy(list));
}

// A GPU's driver waits inside a copy to ordinary memory, and zerun waits for a kernel's text.
CASE(no_append_waits_for_a_kernel_that_waits_for_the_host) {
    static char ordinary[1 << 20];
    const char* names[] = {"wait_for_host", "wait_for_host_and_print"};
    ze_module_handle_t module = new_host_state_module();
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    ze_event_handle_t done = new_event(new_pool(0, NULL), 0);
    volatile int* flag = host_memory(sizeof *flag);
    void* memory = device_memory(sizeof ordinary);
    for (size_t round = 0; round < 2 * LENGTH(names); round++) {
        ze_kernel_handle_t kernel = new_kernel(module, names[round / 2], 1);
        OK(zeKernelSetArgumentValue(kernel, 0, sizeof flag, (void*)&flag));
        // Loading code may wait for the GPU, so each kernel's first round loads it all.
        *flag = round % 2 == 0;
        launch(list, kernel, 1);
        copy(list, ordinary, memory, sizeof ordinary);
        copy(list, memory, ordinary, sizeof ordinary);
        OK(zeCommandListAppendSignalEvent(list, done));
        TRUE(*flag || zeEventQueryStatus(done) == ZE_RESULT_NOT_READY);
        *flag = 1;
        OK(zeEventHostSynchronize(done, FOREVER));
        OK(zeEventHostReset(done));
        OK(zeKernelDestroy(kernel));
    }
    OK(zeCommandListDestroy(list));
    OK(zeModuleDestroy(module));
    release(memory);
    release((void*)flag);
}

// Rounding, the flushing of denormals, and traps, as one number.
static uint64_t float_modes(void) {
    uint64_t control;
#ifdef __x86_64__
    control = __builtin_ia32_stmxcsr() & ~0x3f;
#else
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
#endif
    return control << 32 | fegetround() << 8 | fegetexcept();
}

static void flush_denormals(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __asm__ volatile("mrs x0, fpcr\n orr x0, x0, #(1 << 24)\n msr fpcr, x0" ::: "x0");
#endif
}

// FLOAT_MODES names what the program sets before its first call.
SCENARIO(compute_under_float_modes) {
    static const uint32_t inputs[4] = {0x3f800000, 0x40400000, 0x00800000, 0};
    static const uint32_t expected[8] = {
        0x3eaaaaab, 0xbeaaaaab, 0x00400000, 0x7f800000,
        0x3f800000, 0x3fddb3d7, 0x40000000, 0x00200000,
    };
    const char* modes = getenv("FLOAT_MODES");
    if (strstr(modes, "upward")) {
        fesetround(FE_UPWARD);
    }
    if (strstr(modes, "flush")) {
        flush_denormals();
    }
    if (strstr(modes, "trap")) {
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    }
    uint64_t before = float_modes();
    open_device();
    ze_kernel_handle_t kernel = new_kernel(new_host_state_module(), "round_and_flush", 64);
    uint32_t* out = host_memory(2 * sizeof expected);
    uint32_t* in = memcpy(host_memory(sizeof inputs), inputs, sizeof inputs);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof in, &in));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, 1);
    finish(list);
    for (size_t i = 0; i < 2 * LENGTH(expected); i++) {
        EQUAL(out[i], expected[i % LENGTH(expected)]);
    }
    EQUAL(float_modes(), before);
}
