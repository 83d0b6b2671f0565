// Literal samplers. A device without images refuses this whole module, so it stands alone.

constant sampler_t BLENDING = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t EDGE =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void sample_row(global float4 *results, read_only image2d_t image) {
    int i = get_global_id(0);
    float4 blend = read_imagef(image, BLENDING, (float2)(i, get_image_height(image) - 0.5f));
    float clamped = read_imagef(image, EDGE, (int2)(i - 1, -5)).x;
    results[i] = (float4)(blend.x, blend.y + blend.w, clamped, get_image_width(image));
}
