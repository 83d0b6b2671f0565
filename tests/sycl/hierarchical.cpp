// Hierarchical parallelism, whose variables in group scope DPC++ turns into local memory.
#include "check.hpp"

int main() {
    sycl::queue queue;
    Arena arena(queue);
    constexpr int tile = 12, tiles = 3, side = tile * tiles;
    int *input = arena.random<int>(side * side, 0, 999), *output = arena.zeros<int>(side * side);
    queue
        .submit([&](sycl::handler &handler) {
            sycl::range<2> groups(tiles, tiles), size(tile, tile);
            handler.parallel_for_work_group(groups, size, [=](sycl::group<2> group) {
                int block[tile][tile];
                int top = group[0] * tile, left = group[1] * tile;
                sycl::private_memory<int, 2> own(group);
                group.parallel_for_work_item([&](sycl::h_item<2> item) {
                    int y = item.get_local_id(0), x = item.get_local_id(1);
                    own(item) = block[y][x] = input[(top + y) * side + left + x];
                });
                int corner = block[tile - 1][tile - 1];
                group.parallel_for_work_item([&](sycl::h_item<2> item) {
                    int y = item.get_local_id(0), x = item.get_local_id(1);
                    output[(top + y) * side + left + x] = block[x][y] - own(item) + corner;
                });
            });
        })
        .wait();
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            const int *block = input + y / tile * tile * side + x / tile * tile;
            int mirrored = block[x % tile * side + y % tile],
                corner = block[(tile - 1) * (side + 1)];
            CHECK(output[y * side + x] == mirrored - input[y * side + x] + corner);
        }
    }
    return pass();
}
