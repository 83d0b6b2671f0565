// What the peers written in C++ and CUDA share. benches/README.md describes how a peer is called.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

// Ends the program unless an OpenCL or CUDA call gives 0.
#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (int status = (call)) {                                                                 \
            std::fprintf(stderr, "%s gave %d\n", #call, status);                                   \
            std::exit(1);                                                                          \
        }                                                                                          \
    } while (0)

inline std::filesystem::path in_folder(const char *name) {
    return std::filesystem::path(std::getenv("PEER_FOLDER")) / name;
}

// Reads one of zerun's inputs.
template <class T> std::vector<T> load(const char *name) {
    std::vector<T> values(std::filesystem::file_size(in_folder(name)) / sizeof(T));
    std::ifstream file(in_folder(name), std::ios::binary);
    file.read(reinterpret_cast<char *>(values.data()), values.size() * sizeof(T));
    return values;
}

// Times one call of `start` as zerun is timed, after a trial that warms up.
template <class Start, class Wait> double best_seconds(Start start, Wait wait) {
    const int trials = std::atoi(std::getenv("PEER_TRIALS"));
    const int batch = std::atoi(std::getenv("PEER_BATCH"));
    double best = std::numeric_limits<double>::infinity();
    for (int trial = 0; trial <= trials; trial++) {
        auto begin = std::chrono::steady_clock::now();
        for (int run = 0; run < batch; run++)
            start();
        wait();
        std::chrono::duration<double> spent = std::chrono::steady_clock::now() - begin;
        if (trial > 0)
            best = std::min(best, spent.count() / batch);
    }
    return best;
}

// Hands the peer's time and result to zerun.
template <class T = char>
void report(const char *name, double seconds, const std::vector<T> &output = {}) {
    std::ofstream file(in_folder("output"), std::ios::binary);
    file.write(reinterpret_cast<const char *>(output.data()), output.size() * sizeof(T));
    std::printf("%g %s\n", seconds, name);
}
