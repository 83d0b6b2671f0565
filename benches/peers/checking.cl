// The six kernels of kernels.hpp in OpenCL C. All have the same parameters, and groups of 16 x 16 or 256.

#define KERNEL(name) kernel void name(global const float* a, global const float* b, global float* out, int n)

KERNEL(triad) {
    size_t i = get_global_id(0);
    out[i] = a[i] + 3 * b[i];
}

KERNEL(reduction) {
    local float partial[256];
    int lane = get_local_id(0);
    partial[lane] = a[get_global_id(0)];
    for (int width = 128; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < width) partial[lane] += partial[lane + width];
    }
    if (lane == 0) out[get_group_id(0)] = partial[0];
}

KERNEL(matmul) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int first = 0; first < n; first += 16) {
        left[y][x] = a[row * n + first + x];
        right[y][x] = b[(first + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

KERNEL(nbody) {
    float4 own = vload4(get_global_id(0), a), force = 0;
    for (int j = 0; j < n; j++) {
        float4 other = vload4(j, a), d = other - own;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
        force += d * (other.w * inverse * inverse * inverse);
    }
    vstore3(force.xyz, get_global_id(0), out);
}

KERNEL(stencil) {
    int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[at] = 0.25f * (a[at - n] + a[at - 1] + a[at + 1] + a[at + n]);
}

KERNEL(mandelbrot) {
    int x = get_global_id(0), y = get_global_id(1), step = 0;
    float left = x * 3.0f / n - 2, up = y * 3.0f / n - 1.5f, real = 0, imaginary = 0;
    for (; step < 256 && real * real + imaginary * imaginary <= 4; step++) {
        float next = real * real - imaginary * imaginary + left;
        imaginary = 2 * real * imaginary + up;
        real = next;
    }
    out[y * n + x] = step;
}
