// Joins layers of premultiplied f32 pixels front to back, and puts the background behind them.
//
// A work-item makes one pixel. All pixels are 4-byte aligned. A launch takes up to 16 layers, and
// may start from what an earlier one made of the `nearer` ones.

#include "raycast_buffers.h"
#include "raycast_pixel.h"

typedef struct {
    ulong address;
    ulong row_pitch_bytes;
} Layer;

kernel void raycast_composite(global uchar *pixels, global const Layer *layers, uint layer_count,
                              global const float4 *nearer, uint behind_others, Target target,
                              SIXTEEN_NAMED) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    if (any(pixel >= target.size))
        return;

    float4 colour = behind_others ? nearer[(ulong)pixel.y * target.size.x + pixel.x] : 0.0f;
    for (uint i = 0; i < layer_count; i++) {
        ulong row = layers[i].address + pixel.y * layers[i].row_pitch_bytes;
        colour = over(colour, vload4(pixel.x, (global const float *)row));
    }
    store_pixel(pixels, &target, pixel, colour);
}
