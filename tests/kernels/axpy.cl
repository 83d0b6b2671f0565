kernel void axpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void reverse_groups(global int *values, local int *held) {
    held[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = held[get_local_size(0) - 1 - get_local_id(0)];
}
