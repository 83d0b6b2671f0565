// Virtual functions, whose objects one kernel constructs and another calls.
#include "check.hpp"

#include <new>
#include <sycl/ext/oneapi/experimental/virtual_functions.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

struct Shape {
    SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable)
    virtual int area(int scale) { return 0; }
    int side;
};

struct Square : Shape {
    SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable)
    int area(int scale) override { return side * side * scale; }
};

// A base's function that calls back into its object.
struct Halved : Shape {
    SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable)
    int area(int scale) override { return whole->area(scale) / 2; }
    Shape *whole;
};

struct MeasureAll {
    Halved *shapes;
    int *areas;

    void operator()(sycl::id<1> i) const {
        areas[i] = std::launder<Shape>(shapes + i)->area(i + 1);
    }

    auto get(experimental::properties_tag) const {
        return experimental::properties{experimental::assume_indirect_calls};
    }
};

int main() {
    sycl::queue queue;
    Arena arena(queue);
    const int count = 100;
    Halved *shapes = arena.zeros<Halved>(count);
    int *areas = arena.zeros<int>(count);
    queue
        .parallel_for(count,
                      [=](sycl::id<1> i) {
                          if (i % 4 == 0)
                              (new (shapes + i) Square)->side = 4 * i;
                          else
                              (new (shapes + i) Halved)->whole = shapes + i - 1;
                      })
        .wait();
    queue.parallel_for(count, MeasureAll{shapes, areas}).wait();
    for (int i = 0; i < count; i++) {
        const int side = 4 * (i - i % 4);
        CHECK(areas[i] == side * side * (i + 1) >> i % 4);
    }
    return pass();
}
