// An assertion that holds changes nothing. One that fails says where, and ends the program.
#include "check.hpp"

#include <cassert>
#include <sys/wait.h>
#include <unistd.h>

static std::vector<int> halve(int limit) {
    sycl::queue queue;
    return on_device(queue, 40, [=](int i) {
        assert(i < limit);
        return i / 2;
    });
}

// A failed assertion may end the process, so a child meets it, before this process has threads.
static std::string output_of_failure() {
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        halve(39);
        std::puts("went on");
        std::exit(0);
    }
    close(ends[1]);
    std::string output;
    for (char letter; read(ends[0], &letter, 1) == 1;)
        output += letter;
    wait(nullptr);
    return output;
}

int main() {
    std::string output = output_of_failure();
    std::fputs(output.c_str(), stdout);
    for (const char *part : {"assertions.cpp:11", "global id: [39,0,0]", "`i < limit` failed"})
        CHECK(output.find(part) != std::string::npos);
    CHECK(output.find("went on") == std::string::npos);
    CHECK(halve(40)[39] == 19);
    return pass();
}
