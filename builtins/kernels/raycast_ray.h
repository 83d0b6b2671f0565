// A pixel's ray, and the samples of it that count.
//
// Sample k is named by its time, k + 1/2, which a float holds exactly.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int default_value);

// Whether the edges of a voxel are not at right angles.
#define SHEARED __spirv_SpecConstant(12, 0)

// A time that no sample within reach has.
#define NEVER 0x1p23f

// The structs that a kernel takes by value hold vectors of four, whose w is unused. With a vector
// of three, Intel's compiler leaves the struct in scratch memory.

// What measures lengths and angles in the world.
typedef struct {
    // The lengths of a voxel's edges, over half the volume's shortest side.
    float4 voxel_size;
    // The unit vectors along those edges, and the rows of the inverse of their matrix. They matter
    // only if they are not at right angles.
    float4 edges[3];
    float4 normals[3];
} Metric;

// The rays of a frame, in grid space with the origin moved to the volume's centre. Each triple is
// the factor of X, the factor of Y and the constant of a function of device coordinates.
typedef struct {
    // The homogeneous point on the near plane.
    float4 start[3];
    // The ray's direction, and in w the fourth part of the point on the far plane.
    float4 direction[3];
    float4 centre;
    Metric metric;
    int2 size;
    float step;
    // More than the rounding error of any sample's position, in voxels.
    float slack;
} Frame;

typedef struct {
    float4 low;
    float4 high;
} Box;

typedef struct {
    float3 origin;
    float3 stride;
} Ray;

// The samples at `first` and every whole time after it, before `end`.
typedef struct {
    float first;
    float end;
} Times;

static inline float least_of(float3 v) {
    return fmin(fmin(v.x, v.y), v.z);
}

static inline float greatest_of(float3 v) {
    return fmax(fmax(v.x, v.y), v.z);
}

static inline float dot3(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline float3 unshear(const float4 *basis, float3 parts) {
    if (!SHEARED)
        return parts;
    return parts.x * basis[0].xyz + parts.y * basis[1].xyz + parts.z * basis[2].xyz;
}

// A vector of grid space in the world, but for a turn or a mirroring of the whole.
static inline float3 to_world(const Metric *metric, float3 vector) {
    return unshear(metric->edges, vector * metric->voxel_size.xyz);
}

// Rounding keeps order, so each coordinate moves one way only as time goes on. Hence every sample
// between two that lie in a box lies in it too, which lets the march read without checks.
static inline float3 point_at(Ray ray, float time) {
    return fma((float3)time, ray.stride, ray.origin);
}

static inline bool holds(Box box, float3 p) {
    return (p.x >= box.low.x) & (p.y >= box.low.y) & (p.z >= box.low.z) &
           (p.x < box.high.x) & (p.y < box.high.y) & (p.z < box.high.z);
}

static inline Times from_time(Times times, float time) {
    times.first = fmax(times.first, ceil(fmin(time, NEVER - 1.0f) - 0.5f) + 0.5f);
    return times;
}

static inline Times until_time(Times times, float time) {
    times.end = fmin(times.end, floor(fmax(time, -1.0f) - 0.5f) + 1.0f);
    return times;
}

// Keeps the samples on the side of a plane that its normal, in xyz, points to.
static inline Times clip(Times times, float3 centred_origin, float3 stride, float4 plane) {
    float height = dot3(centred_origin, plane.xyz) + plane.w;
    float climb = dot3(stride, plane.xyz);
    if (climb > 0.0f)
        return from_time(times, -height / climb);
    if (climb < 0.0f)
        return until_time(times, -height / climb);
    return until_time(times, height >= 0.0f ? NEVER : 0.0f);
}

// Makes the ray of a pixel, and finds its samples between the near, far and clip planes.
static inline Ray cast_ray(const Frame *frame, int2 pixel, global const float4 *planes,
                           uint plane_count, Times *times) {
    float2 device = convert_float2(2 * pixel + 1 - frame->size) / convert_float2(frame->size);
    device.y = -device.y;
    float4 start = device.x * frame->start[0] + device.y * frame->start[1] + frame->start[2];
    float4 direction =
        device.x * frame->direction[0] + device.y * frame->direction[1] + frame->direction[2];
    float norm = sqrt(dot3(direction.xyz, direction.xyz));
    float3 origin = start.xyz / start.w;
    float3 stride = direction.xyz / norm * frame->step;

    *times = (Times){0.5f, NEVER - 1.0f};
    if (direction.w > 0.0f)
        *times = until_time(*times, norm / (start.w * direction.w * frame->step));
    for (uint i = 0; i < plane_count; i++)
        *times = clip(*times, origin, stride, planes[i]);
    return (Ray){origin + frame->centre.xyz, stride};
}

// Keeps the samples in a box, give or take those within the frame's slack of its faces.
static inline Times roughly_within(Times times, Ray ray, Box box) {
    float3 to_low = (box.low.xyz - ray.origin) / ray.stride;
    float3 to_high = (box.high.xyz - ray.origin) / ray.stride;
    times = from_time(times, greatest_of(fmin(to_low, to_high)));
    return until_time(times, least_of(fmax(to_low, to_high)));
}

// Keeps exactly the samples in a box: a generous estimate, trimmed by testing.
static inline Times exactly_within(Times times, Ray ray, Box box, float slack) {
    times = roughly_within(times, ray, (Box){box.low - slack, box.high + slack});
    while (times.first < times.end && !holds(box, point_at(ray, times.first)))
        times.first += 1.0f;
    while (times.first < times.end && !holds(box, point_at(ray, times.end - 0.5f)))
        times.end -= 1.0f;
    return times;
}
