// Constant arrays, at known and unknown indices, of numbers and of addresses.
#include "check.hpp"

static const short PRIMES[] = {2, 3, 5, 7, 11, 13, 17, 19};
static const char *const WORDS[] = {"one", "two"};

int main() {
    sycl::queue queue;
    CHECK(agrees_with_host(queue, 256, [](int id) {
        const int reversed[] = {0, 4, 2, 6, 1, 5, 3, 7};
        int values[8], sum = WORDS[id & 1][id % 3];
        for (int i = 0; i < 8; i++)
            values[i] = id * PRIMES[i] + PRIMES[(id + i) % 8];
        for (int i = 0; i < 8; i++)
            sum = 3 * sum + values[reversed[i]];
        return sum;
    }));
    return pass();
}
