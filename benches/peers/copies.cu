// The CUDA runtime's copies, fill and empty launch.
//
//     copy DESTINATION_OFFSET SOURCE_OFFSET BYTES
//     fill BYTES
//     box DESTINATION_OFFSET DESTINATION_PITCH SOURCE_OFFSET SOURCE_PITCH WIDTH HEIGHT DEPTH
//     launch

#include "peer.hpp"

__global__ void empty() {}

static void wait_for_device() { CHECK(cudaStreamSynchronize(nullptr)); }

static char *allocate(size_t offset, size_t bytes) {
    char *memory;
    CHECK(cudaMalloc(&memory, offset + bytes));
    return memory + offset;
}

// What memory holds can change the power that a GPU draws, and so its clocks.
static char *allocate_source(size_t offset, size_t bytes) {
    char *source = allocate(offset, bytes);
    std::vector<char> block = load<char>("block");
    for (size_t done = 0; done < bytes; done += block.size()) {
        size_t part = std::min(block.size(), bytes - done);
        CHECK(cudaMemcpy(source + done, block.data(), part, cudaMemcpyHostToDevice));
    }
    return source;
}

static void copy(const std::vector<size_t> &numbers) {
    size_t bytes = numbers.at(2);
    char *destination = allocate(numbers[0], bytes), *source = allocate_source(numbers[1], bytes);
    auto start = [&] {
        CHECK(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToDevice));
    };
    report("cudaMemcpyAsync", best_seconds(start, wait_for_device));
}

static void fill(size_t bytes) {
    char *destination = allocate(0, bytes);
    auto start = [&] { CHECK(cudaMemsetAsync(destination, 0x5a, bytes)); };
    report("cudaMemsetAsync", best_seconds(start, wait_for_device));
}

static void box(const std::vector<size_t> &numbers) {
    size_t depth = numbers.at(6), height = numbers[5], width = numbers[4];
    char *destination = allocate(numbers[0], numbers[1] * height * depth);
    char *source = allocate_source(numbers[2], numbers[3] * height * depth);
    cudaMemcpy3DParms request = {};
    request.dstPtr = make_cudaPitchedPtr(destination, numbers[1], width, height);
    request.srcPtr = make_cudaPitchedPtr(source, numbers[3], width, height);
    request.extent = make_cudaExtent(width, height, depth);
    request.kind = cudaMemcpyDeviceToDevice;
    auto start = [&] { CHECK(cudaMemcpy3DAsync(&request)); };
    report("cudaMemcpy3DAsync", best_seconds(start, wait_for_device));
}

static void launch() {
    auto launch_and_wait = [] {
        empty<<<1, 1>>>();
        wait_for_device();
    };
    report("CUDA runtime", best_seconds(launch_and_wait, [] {}));
}

int main(int count, char **arguments) {
    std::vector<std::string> words(arguments + 1, arguments + count);
    std::vector<size_t> numbers;
    for (size_t i = 1; i < words.size(); i++)
        numbers.push_back(std::stoull(words[i]));
    if (words.at(0) == "copy")
        copy(numbers);
    else if (words[0] == "fill")
        fill(numbers.at(0));
    else if (words[0] == "box")
        box(numbers);
    else
        launch();
}
