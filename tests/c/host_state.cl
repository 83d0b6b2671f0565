// Kernels that would show the state of the thread that compiles or runs them.

uint __attribute__((overloadable)) __spirv_SpecConstant(int id, uint fallback);

// Opaque to clang, and known to zerun and LLVM.
#define CONSTANT(id, bits) as_float(__spirv_SpecConstant(id, bits))

static void compute(global float* out, float one, float three, float tiny, float zero) {
    out[0] = one / three;
    out[1] = -one / three;
    out[2] = tiny * 0.5f;
    out[3] = one / zero;
    out[4] = one + tiny;
    out[5] = sqrt(three);
    out[6] = rint(one + 1.5f);
    out[7] = fma(tiny, 0.25f, zero);
}

// The same sums twice: of constants, and of numbers in memory.
kernel void round_and_flush(global float* out, const global float* in) {
    compute(out, CONSTANT(1, 0x3f800000u), CONSTANT(2, 0x40400000u), CONSTANT(3, 0x00800000u),
            CONSTANT(4, 0u));
    compute(out + 8, in[0], in[1], in[2], in[3]);
}

#define EACH_OF_4(step, n) step(n##0) step(n##1) step(n##2) step(n##3)
#define EACH(step) EACH_OF_4(step, 1) EACH_OF_4(step, 2) EACH_OF_4(step, 3) EACH_OF_4(step, 4)
#define INDICES (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define DECLARE(n) uint16 v##n = INDICES + id + n * 16;
#define SQUARE(n) v##n *= v##n;
#define ADD(n) sum += v##n;

// Keeps 256 values live in 32 lanes, so its frame takes 32 KiB.
__attribute__((intel_reqd_sub_group_size(32)))
kernel void spill(global uint16* out, uint rounds) {
    uint id = get_global_id(0);
    EACH(DECLARE)
    for (uint round = 0; round < rounds; round++) {
        EACH(SQUARE)
    }
    uint16 sum = 0;
    EACH(ADD)
    out[id] = sum;
}

// Ends only once the host has set the flag.
kernel void wait_for_host(volatile global int* flag) {
    while (!*flag) {}
}

kernel void wait_for_host_and_print(volatile global int* flag) {
    while (!*flag) {}
    if (*flag < 0) {
        printf("the flag is %d\n", *flag);
    }
}
