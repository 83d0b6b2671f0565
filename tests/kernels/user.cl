// Kernels such as a user would bring, for the conformance suite.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

kernel void scale_and_add(global float *y, const global float *x, float scale, uint count) {
    size_t i = get_global_id(0);
    if (i < count)
        y[i] += scale * x[i];
}

kernel void add_constant(global int *values) {
    values[get_global_id(0)] += __spirv_SpecConstant(7, 1);
}

// Each work-item stores its group's and its own coordinates, a hexadecimal digit each.
kernel void coordinates(global uint *out) {
    uint digits = 0;
    for (uint axis = 0; axis < 3; axis++)
        digits = digits << 8 | (uint)get_group_id(axis) << 4 | (uint)get_local_id(axis);
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    out[row * get_global_size(0) + get_global_id(0)] = digits;
}

// Adds up each group in local memory. The group size is a power of two.
kernel void sum_groups(global uint *sums, const global uint *values, local uint *partial) {
    size_t i = get_local_id(0);
    partial[i] = values[get_global_id(0)];
    for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < stride)
            partial[i] += partial[i + stride];
    }
    if (i == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void histogram(global uint *bins, const global uchar *values) {
    atomic_inc(&bins[values[get_global_id(0)]]);
}

// Neighbouring work-items leave the loop at different times.
kernel void collatz_steps(global uint *steps) {
    uint count = 0;
    for (uint n = get_global_id(0) + 1; n != 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}
