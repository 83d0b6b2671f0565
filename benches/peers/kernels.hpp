// Six common kernels and three small commands, written once for SYCL and CUDA: NAME SIZE.
//
// The including file defines KERNEL, which marks a lambda for the device, `inverse_root`, and a
// class `Device` with `allocate`, `download`, `read`, `wait`, `for_each` and `for_groups`.
#pragma once

#include "peer.hpp"

#include <map>

// Small whole numbers, so that sums are exact in any order.
static float *small_numbers(Device &device, size_t count, unsigned seed) {
    float *values = device.allocate<float>(count);
    device.for_each(count, [=] KERNEL(size_t i) {
        values[i] = int(unsigned((i + seed) * 2654435761u) >> 28) - 8;
    });
    return values;
}

template <class Start>
static void measure(Device &device, float *output, size_t count, Start start) {
    double seconds = best_seconds(start, [&] { device.wait(); });
    report(device.name, seconds, device.download(output, std::min<size_t>(count, 1 << 22)));
}

static void triad(Device &device, size_t count) {
    float *a = small_numbers(device, count, 1), *b = small_numbers(device, count, 2);
    float *sum = small_numbers(device, count, 3);
    measure(device, sum, count,
            [&] { device.for_each(count, [=] KERNEL(size_t i) { sum[i] = a[i] + 3 * b[i]; }); });
}

// Each group sums its share of the input through a tree in local memory.
static void reduction(Device &device, size_t count) {
    constexpr int size = 256, each = 16;
    size_t groups = count / (size * each);
    float *values = small_numbers(device, count, 1), *sums = small_numbers(device, groups, 2);
    measure(device, sums, groups, [&] {
        device.for_groups<size, 1, size>(groups, 1, [=] KERNEL(Item item, float *partial) {
            int lane = item.local_x();
            float sum = 0;
            for (int k = 0; k < each; k++)
                sum += values[(item.group_x() * each + k) * size + lane];
            partial[lane] = sum;
            for (int half = size / 2; half > 0; half /= 2) {
                item.barrier();
                if (lane < half)
                    partial[lane] += partial[lane + half];
            }
            if (lane == 0)
                sums[item.group_x()] = partial[0];
        });
    });
}

static void matmul(Device &device, size_t n) {
    constexpr int tile = 16, area = tile * tile;
    float *a = small_numbers(device, n * n, 1), *b = small_numbers(device, n * n, 2);
    float *product = small_numbers(device, n * n, 3);
    measure(device, product, n * n, [&] {
        device.for_groups<tile, tile, 2 * area>(
            n / tile, n / tile, [=] KERNEL(Item item, float *tiles) {
                int x = item.local_x(), y = item.local_y();
                size_t column = item.group_x() * tile + x, row = item.group_y() * tile + y;
                float sum = 0;
                for (size_t first = 0; first < n; first += tile) {
                    tiles[y * tile + x] = a[row * n + first + x];
                    tiles[area + y * tile + x] = b[(first + y) * n + column];
                    item.barrier();
                    for (int k = 0; k < tile; k++)
                        sum += tiles[y * tile + k] * tiles[area + k * tile + x];
                    item.barrier();
                }
                product[row * n + column] = sum;
            });
    });
}

struct alignas(16) Body {
    float x, y, z, mass;
};

static void nbody(Device &device, size_t count) {
    Body *bodies = device.allocate<Body>(count);
    device.for_each(count, [=] KERNEL(size_t i) {
        bodies[i] = {i % 31 * 0.25f, i % 37 * 0.25f, i % 41 * 0.25f, 1.0f + i % 3};
    });
    float *forces = small_numbers(device, 3 * count, 1);
    measure(device, forces, 3 * count, [&] {
        device.for_each(count, [=] KERNEL(size_t i) {
            Body own = bodies[i];
            float x = 0, y = 0, z = 0;
            for (int j = 0; j < int(count); j++) {
                Body other = bodies[j];
                float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
                float inverse = inverse_root(dx * dx + dy * dy + dz * dz + 0.01f);
                float pull = other.mass * inverse * inverse * inverse;
                x += dx * pull, y += dy * pull, z += dz * pull;
            }
            forces[3 * i] = x, forces[3 * i + 1] = y, forces[3 * i + 2] = z;
        });
    });
}

// One step of Jacobi's iteration.
static void stencil(Device &device, size_t n) {
    float *from = small_numbers(device, n * n, 1), *to = small_numbers(device, n * n, 2);
    measure(device, to, n * n, [&] {
        device.for_each(n, n, [=] KERNEL(size_t x, size_t y) {
            size_t at = y * n + x;
            if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
                to[at] = 0.25f * (from[at - n] + from[at - 1] + from[at + 1] + from[at + n]);
        });
    });
}

static void mandelbrot(Device &device, size_t n) {
    float *steps = small_numbers(device, n * n, 1), pixel = 3.0f / n;
    measure(device, steps, n * n, [&] {
        device.for_each(n, n, [=] KERNEL(size_t x, size_t y) {
            float left = int(x) * pixel - 2, up = int(y) * pixel - 1.5f, real = 0, imaginary = 0;
            int step = 0;
            for (; step < 256 && real * real + imaginary * imaginary <= 4; step++) {
                float next = real * real - imaginary * imaginary + left;
                imaginary = 2 * real * imaginary + up;
                real = next;
            }
            steps[y * n + x] = step;
        });
    });
}

template <bool Waits> static void small_launches(Device &device, size_t count) {
    float *values = small_numbers(device, count, 1);
    measure(device, values, count, [&] {
        device.for_each(count, [=] KERNEL(size_t i) { values[i] += 1; });
        if (Waits)
            device.wait();
    });
}

static void read_back(Device &device, size_t count) {
    float *values = small_numbers(device, count, 1), last = 0;
    auto read = [&] { last = device.read(values + count - 1); };
    double seconds = best_seconds(read, [] {});
    report(device.name, seconds, std::vector{last});
}

int main(int count, char **arguments) {
    const std::map<std::string, void (*)(Device &, size_t)> kernels = {
        {"triad", triad}, {"reduction", reduction}, {"matmul", matmul},
        {"nbody", nbody}, {"stencil", stencil},     {"mandelbrot", mandelbrot},
        {"burst", small_launches<false>}, {"one-by-one", small_launches<true>},
        {"read-back", read_back}};
    std::vector<std::string> words(arguments + 1, arguments + count);
    Device device;
    kernels.at(words.at(0))(device, std::stoull(words.at(1)));
}
