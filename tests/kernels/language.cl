// What OpenCL C can say and SYCL cannot. tests/conformance/src/engine/language.rs checks the results.

kernel void store_halves(global half *halves, global const float *values) {
    size_t i = get_global_id(0);
    float value = values[i];
    vstore_half(value, 8 * i, halves);
    vstore_half_rtz(value, 8 * i + 1, halves);
    vstore_half2_rtp((float2)(value, -value), 4 * i + 1, halves);
    vstorea_half3_rtn((float3)(value, -value, 1), 2 * i + 1, halves);
}

kernel void load_halves(global float *sums, global const half *halves) {
    size_t i = get_global_id(0);
    sums[i] = vload_half(i, halves) + 10 * vload_half3(i, halves).z + 100 * vloada_half3(i, halves).y;
}

kernel void shuffle_vectors(global int4 *results, global const uint4 *masks) {
    size_t i = get_global_id(0);
    int8 tens = (int8)(0, 10, 20, 30, 40, 50, 60, 70);
    results[i] = shuffle(tens, masks[i]) + shuffle2((int2)(0, 1), (int2)(2, 3), masks[i]);
}

// A comparison of vectors gives -1 for true, and `select` looks at the sign alone.
kernel void classify(global int4 *results, global const float4 *values) {
    size_t i = get_global_id(0);
    float4 v = values[i];
    int4 classes = (isnan(v) & 1) | (isinf(v) & 2) | (isnormal(v) & 4) | (signbit(v) & 8) |
                   (islessgreater(v, (float4)0) & 16) | (isordered(v, v.wzyx) & 32);
    results[i] = select(classes, classes + 64, as_int4(v)) + 128 * any(isnan(v));
}

kernel void saturate_vectors(global uchar4 *results, global const float4 *values) {
    size_t i = get_global_id(0);
    results[2 * i] = convert_uchar4_sat_rte(values[i]);
    results[2 * i + 1] = as_uchar4(convert_char4_sat(convert_int4_sat(values[i])));
}

global int history[3] = {1, 20, 300};
global int *global oldest = &history[1];

kernel void remember(global int *result, int value) {
    *result = history[0] + history[1] + history[2];
    *oldest = value;
    oldest = &history[(oldest - history + 1) % 3];
}
