// Ordinary C++ that makes integers of 24, 33, 40, 48 and 56 bits.
#include "check.hpp"

struct __attribute__((packed)) Colour {
    unsigned red : 7;
    int green : 10;
    unsigned blue : 7;
};

template <int bits> struct __attribute__((packed)) Record {
    int64_t low : 19;
    int64_t high : bits - 19;
    char behind;
};

template <int bits> void check_records(sycl::queue &queue) {
    Arena arena(queue);
    auto *records = arena.zeros<Record<bits>>(200);
    for (int i = 0; i < 200; i++)
        records[i] = {1000 - 17 * i, 7 * i - 900, char(i)};
    queue.parallel_for(200, [=](sycl::id<1> i) {
        records[i].low += records[i].high / 3;
        records[i].high = -records[i].high;
    }).wait();
    for (int i = 0; i < 200; i++) {
        CHECK(records[i].low == 1000 - 17 * i + (7 * i - 900) / 3);
        CHECK(records[i].high == 900 - 7 * i && records[i].behind == char(i));
    }
}

int main() {
    sycl::queue queue;
    check_records<40>(queue);
    check_records<48>(queue);
    check_records<56>(queue);

    Arena arena(queue);
    uint8_t *bytes = arena.random<uint8_t>(3 * 256, 0, 255);
    CHECK(agrees_with_host(queue, 256, [=](int i) {
        Colour colour = reinterpret_cast<const Colour *>(bytes)[i];
        colour.green -= colour.blue;
        return colour.green * int(colour.red);
    }));
    CHECK(agrees_with_host(queue, 256, [=](int i) {
        uint32_t pixel = 0xff000000;
        std::memcpy(&pixel, bytes + 3 * i, 3);
        return pixel;
    }));
    CHECK(agrees_with_host(queue, 256, [=](int i) {
        unsigned sum = 0;
        for (unsigned k = 0; k < unsigned(bytes[i]); k++)
            sum += k * k;
        switch (bytes[i] & 7) {
        case 1: return sum + bytes[0];
        case 5: return sum / (1u + bytes[1]);
        case 6: return sum ^ 99u;
        default: return sum;
        }
    }));
    return pass();
}
