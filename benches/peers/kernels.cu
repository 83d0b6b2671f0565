// kernels.hpp in CUDA C. It needs nvcc's --extended-lambda.

#include "peer.hpp"

#define KERNEL __device__

__device__ static float inverse_root(float x) {
    return rsqrtf(x);
}

struct Item {
    __device__ int local_x() const {
        return threadIdx.x;
    }
    __device__ int local_y() const {
        return threadIdx.y;
    }
    __device__ size_t group_x() const {
        return blockIdx.x;
    }
    __device__ size_t group_y() const {
        return blockIdx.y;
    }
    __device__ void barrier() const {
        __syncthreads();
    }
};

template <class Body> __global__ void over_line(Body body) {
    body(size_t(blockIdx.x) * blockDim.x + threadIdx.x);
}

template <class Body> __global__ void over_plane(Body body) {
    body(size_t(blockIdx.x) * blockDim.x + threadIdx.x, blockIdx.y);
}

template <int Floats, class Body> __global__ void over_groups(Body body) {
    __shared__ float local[Floats];
    body(Item(), local);
}

struct Device {
    // Every size is a multiple of this.
    static constexpr int block = 256;
    const char *name = "CUDA C";

    template <class T> T *allocate(size_t count) {
        T *memory;
        CHECK(cudaMalloc(&memory, count * sizeof(T)));
        return memory;
    }

    std::vector<float> download(const float *memory, size_t count) {
        std::vector<float> values(count);
        CHECK(cudaMemcpy(values.data(), memory, count * sizeof(float), cudaMemcpyDefault));
        return values;
    }

    float read(const float *memory) {
        float value;
        CHECK(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }

    void wait() {
        CHECK(cudaStreamSynchronize(nullptr));
    }

    template <class Body> void for_each(size_t count, Body body) {
        over_line<<<count / block, block>>>(body);
    }

    template <class Body> void for_each(size_t width, size_t height, Body body) {
        over_plane<<<dim3(width / block, height), block>>>(body);
    }

    template <int X, int Y, int Floats, class Body>
    void for_groups(size_t across, size_t down, Body body) {
        over_groups<Floats><<<dim3(across, down), dim3(X, Y)>>>(body);
    }
};

#include "kernels.hpp"
