// A plain CUDA march through a cube, with a step of half a voxel and zerun's default camera.
//
//     software SIDE WIDTH HEIGHT LOW    blends eight loads from linear memory
//     texture SIDE WIDTH HEIGHT LOW     has the texture unit blend
//
// The table spans the values LOW to 1, and its alpha is the opacity of one voxel.

#include "peer.hpp"

constexpr float STEP = 0.5f;

struct Scene {
    int side, width, height, entries;
    float low;
    const float4 *table;
};

struct Software {
    const float *voxels;
    int side;

    __device__ static float blend(float a, float b, float t) { return a + t * (b - a); }

    __device__ float operator()(float x, float y, float z) const {
        float fx = floorf(x - 0.5f), fy = floorf(y - 0.5f), fz = floorf(z - 0.5f);
        int x0 = max(int(fx), 0), x1 = min(int(fx) + 1, side - 1);
        int y0 = max(int(fy), 0), y1 = min(int(fy) + 1, side - 1);
        int z0 = max(int(fz), 0), z1 = min(int(fz) + 1, side - 1);
        auto row = [&](int j, int k) {
            const float *first = voxels + (k * side + j) * side;
            return blend(__ldg(first + x0), __ldg(first + x1), x - 0.5f - fx);
        };
        auto slice = [&](int k) { return blend(row(y0, k), row(y1, k), y - 0.5f - fy); };
        return blend(slice(z0), slice(z1), z - 0.5f - fz);
    }
};

struct Texture {
    cudaTextureObject_t voxels;

    __device__ float operator()(float x, float y, float z) const {
        return tex3D<float>(voxels, x, y, z);
    }
};

__device__ unsigned char to_byte(float x) { return 255.0f * __saturatef(x) + 0.5f; }

template <class Sampler> __global__ void march(uchar4 *pixels, Scene scene, Sampler sample) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= scene.width || row >= scene.height)
        return;

    // The eye is on the z axis, so every ray that meets the volume enters by its front face.
    const float tangent = 0.41421356f, half = scene.side / 2.0f;
    float u = (2 * column + 1 - scene.width) * tangent / scene.height;
    float v = (scene.height - 2 * row - 1) * tangent / scene.height;
    float advance = STEP * rsqrtf(u * u + v * v + 1.0f);
    float exit = fminf(5.5f * half, half / fmaxf(fabsf(u), fabsf(v)));
    int samples = (exit - 3.5f * half) / advance + 0.5f;
    float scale = (scene.entries - 1) / (1.0f - scene.low);

    float4 colour = {};
    for (int k = 0; k < samples && colour.w <= 0.99f; k++) {
        float depth = 3.5f * half + (k + 0.5f) * advance;
        float value = sample(half + u * depth, half + v * depth, 5.5f * half - depth);
        int index = (value - scene.low) * scale + 0.5f;
        float4 entry = __ldg(scene.table + min(max(index, 0), scene.entries - 1));
        float share = (1.0f - colour.w) * entry.w * STEP;
        colour.x += share * entry.x;
        colour.y += share * entry.y;
        colour.z += share * entry.z;
        colour.w += share;
    }
    pixels[row * scene.width + column] =
        make_uchar4(to_byte(colour.x), to_byte(colour.y), to_byte(colour.z), to_byte(colour.w));
}

template <class T> static T *upload(const std::vector<T> &values) {
    T *memory;
    CHECK(cudaMalloc(&memory, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

static cudaTextureObject_t make_texture(std::vector<float> &voxels, size_t side) {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(side, side, side);
    copy.srcPtr = make_cudaPitchedPtr(voxels.data(), side * sizeof(float), side, side);
    copy.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMalloc3DArray(&copy.dstArray, &format, copy.extent));
    CHECK(cudaMemcpy3D(&copy));

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = copy.dstArray;
    cudaTextureDesc reading = {};
    reading.filterMode = cudaFilterModeLinear;
    std::fill_n(reading.addressMode, 3, cudaAddressModeClamp);
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
    return texture;
}

template <class Sampler> static void run(const char *name, Scene scene, Sampler sampler) {
    std::vector<uchar4> picture(size_t(scene.width) * scene.height);
    uchar4 *pixels = upload(picture);
    dim3 block(16, 16), grid((scene.width + 15) / 16, (scene.height + 15) / 16);
    auto start = [&] { march<<<grid, block>>>(pixels, scene, sampler); };
    double seconds = best_seconds(start, [] { CHECK(cudaDeviceSynchronize()); });
    CHECK(cudaMemcpy(picture.data(), pixels, picture.size() * 4, cudaMemcpyDeviceToHost));
    report(name, seconds, picture);
}

int main(int count, char **arguments) {
    CHECK(count != 6);
    std::vector<float> voxels = load<float>("volume");
    std::vector<float4> table = load<float4>("table");
    Scene scene = {std::atoi(arguments[2]), std::atoi(arguments[3]), std::atoi(arguments[4]),
                   int(table.size()),       std::stof(arguments[5]), upload(table)};
    if (arguments[1] == std::string("texture"))
        run("CUDA texture march", scene, Texture{make_texture(voxels, scene.side)});
    else
        run("CUDA software march", scene, Software{upload(voxels), scene.side});
}
