// A Level Zero driver makes resident, and moves to the device, only the allocations that a launch
// names. The alternative is to let a kernel reach them all, which takes all shared memory from the
// host. So a kernel that finds an address in a table also takes it as a parameter that it ignores.

typedef global const void *Named;

#define SIXTEEN_NAMED                                                                              \
    Named n0, Named n1, Named n2, Named n3, Named n4, Named n5, Named n6, Named n7, Named n8,      \
        Named n9, Named n10, Named n11, Named n12, Named n13, Named n14, Named n15
