// NPP's remap. Arguments: FILTER DTYPE CHANNELS WIDTH HEIGHT.

#include <map>

#include <npp.h>

#include "peer.hpp"

template <class T> static T *upload(const std::vector<T> &values) {
    T *memory;
    CHECK(cudaMalloc(&memory, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

static NppStreamContext default_stream() {
    NppStreamContext context = {};
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, context.nCudaDeviceId));
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

template <class T, class Remap> static void run(Remap remap, int filter, NppiSize size) {
    std::vector<T> pixels = load<T>("source");
    // NPP leaves the pixels whose position is outside, so they start as the border's zeros.
    const T *source = upload(pixels);
    T *destination = upload(std::vector<T>(pixels.size()));
    const float *x = upload(load<float>("x")), *y = upload(load<float>("y"));
    const int pitch = pixels.size() / size.height * sizeof(T);
    const int map_pitch = size.width * sizeof(float);
    const NppiRect whole = {0, 0, size.width, size.height};
    const NppStreamContext stream = default_stream();
    auto start = [&] {
        CHECK(remap(source, size, pitch, whole, x, map_pitch, y, map_pitch, destination, pitch,
                    size, filter, stream));
    };
    double seconds = best_seconds(start, [] { CHECK(cudaStreamSynchronize(nullptr)); });
    CHECK(cudaMemcpy(pixels.data(), destination, pixels.size() * sizeof(T), cudaMemcpyDefault));
    report(("NPP " + std::to_string(NPP_VER_MAJOR)).c_str(), seconds, pixels);
}

int main(int count, char **words) {
    const std::vector<std::string> arguments(words + 1, words + count);
    const std::map<std::string, int> filters = {
        {"nearest", NPPI_INTER_NN}, {"linear", NPPI_INTER_LINEAR}, {"cubic", NPPI_INTER_CUBIC}};
    const int filter = filters.at(arguments.at(0));
    const std::string pixel = arguments.at(1) + "x" + arguments.at(2);
    const NppiSize size = {std::stoi(arguments.at(3)), std::stoi(arguments.at(4))};
    if (pixel == "uint8x1")
        run<Npp8u>(nppiRemap_8u_C1R_Ctx, filter, size);
    else if (pixel == "uint8x3")
        run<Npp8u>(nppiRemap_8u_C3R_Ctx, filter, size);
    else if (pixel == "uint8x4")
        run<Npp8u>(nppiRemap_8u_C4R_Ctx, filter, size);
    else if (pixel == "uint16x1")
        run<Npp16u>(nppiRemap_16u_C1R_Ctx, filter, size);
    else if (pixel == "float32x1")
        run<Npp32f>(nppiRemap_32f_C1R_Ctx, filter, size);
    else
        return std::fprintf(stderr, "no remap for %s\n", pixel.c_str()), 1;
}
