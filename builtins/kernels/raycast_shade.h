// Lights a sample from the eye, by the gradient of its source.

#include "raycast_ray.h"
#include "raycast_sample.h"

// A rise between two probes, as a share of the range: one that is mere rounding, and one that
// lights a cloud fully.
#define FLAT 1e-5f
#define STEEP 0.05f

typedef struct {
    // The greatest rise between two probes, or 0 if there is no gradient.
    float rise;
    // The size of the cosine between the gradient and the ray.
    float facing;
} Slope;

// Where probes land when they have been held between the centres of the readable box.
static inline float3 hold_probes(Source source, float3 probes) {
    float3 low = convert_float3(source.low) + 0.5f;
    probes = clamp(probes, low, low + convert_float3(source.last));
    return LINEAR ? probes : floor(probes) + 0.5f;
}

// On each axis, how much of the range lies between the value behind the point and the one ahead.
static inline float3 measure_rises(Source source, Bytes tables, float3 point, float3 behind,
                                   float3 ahead) {
    float3 first_centre = convert_float3(source.low) + 0.5f;
    Box interior = {first_centre.xyzz, (first_centre + convert_float3(source.last)).xyzz};
    float3 rises = 0.0f;
    for (int probe = 0; probe < 6; probe++) {
        int3 on_axis = (int3)(0, 1, 2) == probe >> 1;
        float3 at = select(point, probe & 1 ? ahead : behind, on_axis);
        rises = select(rises, value_at(source, tables, at, holds(interior, at)) - rises, on_axis);
    }
    return rises * (source.range_scale / (source.entries - 1));
}

static inline float3 unit(float3 vector) {
    vector /= greatest_of(fabs(vector));
    return vector / sqrt(dot3(vector, vector));
}

static inline Slope measure_slope(Source source, Bytes tables, float3 point, float3 stride,
                                  const Metric *metric) {
    float3 behind = hold_probes(source, point - 1.0f);
    float3 ahead = hold_probes(source, point + 1.0f);
    float3 rises = measure_rises(source, tables, point, behind, ahead);
    float rise = greatest_of(fabs(rises));
    if (!all(isfinite(rises)) || rise <= FLAT)
        return (Slope){0.0f, 1.0f};
    float3 runs = (ahead - behind) * metric->voxel_size.xyz;
    float3 gradient = unshear(metric->normals, select((float3)0.0f, rises / runs, runs > 0.0f));
    return (Slope){rise, fabs(dot3(unit(gradient), unit(to_world(metric, stride))))};
}

static inline float fourth_power(float x) {
    return (x * x) * (x * x);
}

static inline float3 shade_surface(float3 colour, Slope slope, bool specular) {
    float highlight = specular && slope.rise > 0.0f ? fourth_power(slope.facing) : 0.0f;
    return fmin(colour * slope.facing + highlight, 1.0f);
}

// Light fades out where the source is nearly flat, since the gradient there is mostly noise.
static inline float3 shade_cloud(float3 colour, Slope slope) {
    float strength = fmin(slope.rise * (1.0f / STEEP), 1.0f);
    float diffuse = 1.0f - 0.75f * strength * (1.0f - slope.facing);
    float highlight = 0.125f * strength * fourth_power(fourth_power(slope.facing));
    return fmin(colour * diffuse + highlight, 1.0f);
}
