// printf in a target region. The test that runs this reads the lines.
#include "check.hpp"

int main() {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 3; i++)
        printf("item %d of %s: %.2f\n", i, "three", i / 4.0);
    return pass();
}
