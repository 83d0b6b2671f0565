// printf and sycl::stream.
#include "check.hpp"

#include <unistd.h>

#ifdef __SYCL_DEVICE_ONLY__
#define CONSTANT __attribute__((opencl_constant))
#else
#define CONSTANT
#endif

namespace oneapi = sycl::ext::oneapi::experimental;

// The lines that `work` prints, sorted, since work-items print in any order.
template <class Work> static std::vector<std::string> printed_by(Work work) {
    std::FILE *file = std::tmpfile();
    int original = dup(STDOUT_FILENO);
    std::fflush(stdout);
    dup2(fileno(file), STDOUT_FILENO);
    work().wait();
    std::fflush(stdout);
    dup2(original, STDOUT_FILENO);
    std::rewind(file);
    std::vector<std::string> lines;
    for (char line[256]; std::fgets(line, sizeof line, file);) {
        std::fputs(line, stdout);
        lines.push_back(line);
    }
    std::fclose(file);
    std::sort(lines.begin(), lines.end());
    return lines;
}

static void print_every_conversion() {
    static const CONSTANT char word[] = "word";
    oneapi::printf("1 %d %5i|%-5u|%+d %03o %#x %X %c %%\n", -7, 42, 42u, 3, 8, 255, 0xABC, 'z');
    oneapi::printf("2 %ld %lu %hd %hhu\n", -(1L << 40), ~0UL, short(-2), uint8_t(200));
    oneapi::printf("3 %f %.2f %8.3e %g %G %a\n", 1.5f, -0.125, 12345.678, 0.0001, 1e-10, 0.75);
    oneapi::printf("4 %s|%6s|%.2s\n", word, word, word);
    oneapi::printf("5 nothing to fill in\n");
}

int main() {
    sycl::queue queue;
    using Lines = std::vector<std::string>;
    Lines lines = printed_by([&] { return queue.single_task([] { print_every_conversion(); }); });
    CHECK(lines == Lines{"1 -7    42|42   |+3 010 0xff ABC z %\n",
                         "2 -1099511627776 18446744073709551615 -2 200\n",
                         "3 1.500000 -0.12 1.235e+04 0.0001 1E-10 0x1.8p-1\n", "4 word|  word|wo\n",
                         "5 nothing to fill in\n"});

    lines = printed_by([&] {
        return queue.parallel_for(100, [](sycl::id<1> i) {
            if (i % 33 == 1)
                oneapi::printf("item %02d\n", int(i));
        });
    });
    CHECK(lines == Lines{"item 01\n", "item 34\n", "item 67\n"});

    lines = printed_by([&] {
        return queue.submit([](sycl::handler &handler) {
            sycl::stream out(1024, 128, handler);
            handler.parallel_for(2, [=](sycl::id<1> i) {
                out << "stream " << int(i) << ' ' << sycl::int2(3, -4) << ' ' << 2.5f << sycl::endl;
            });
        });
    });
    CHECK(lines == Lines{"stream 0 3, -4 2.5\n", "stream 1 3, -4 2.5\n"});
    return pass();
}
