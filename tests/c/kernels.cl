// The kernels that the C client launches.

uint __attribute__((overloadable)) __spirv_SpecConstant(int id, uint fallback);

global uint total = 5;

// Each work-item writes a function of its id, where it would be without a global offset.
kernel void ramp(global uint* out, uint step, ulong start) {
    size_t id = get_global_id(0);
    out[id - get_global_offset(0)] = start + step * id + __spirv_SpecConstant(7, 0u);
}

// Reverses each group's part of `values` through local memory.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void reverse(global uint* values, local uint* staging) {
    staging[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = staging[63 - get_local_id(0)];
}

kernel void add_to_total(global const uint* amount) {
    atomic_add(&total, amount ? *amount : 1);
}

kernel void sample(global float* out, read_only image2d_t image, sampler_t sampler) {
    size_t id = get_global_id(0);
    out[id] = read_imagef(image, sampler, (float2)(0.5f * id, 0.5f)).x;
}

kernel void follow(global ulong* stored) {
    *(global uint*)*stored = 1;
}
