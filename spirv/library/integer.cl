// The integer instructions of OpenCL.std, for each width.

#define SIGNED char
#define UNSIGNED uchar
#define BITS 8
#define WIDER ushort
#include "integer.h"

#define SIGNED short
#define UNSIGNED ushort
#define BITS 16
#define WIDER uint
#include "integer.h"

#define SIGNED int
#define UNSIGNED uint
#define BITS 32
#define WIDER ulong
#include "integer.h"

#define SIGNED long
#define UNSIGNED ulong
#define BITS 64
#include "integer.h"

// The result is the implementation's choice for operands of more than 24 bits.
uint zerun_s_mul24_i32(uint x, uint y) {
    return x * y;
}

uint zerun_u_mul24_i32(uint x, uint y) {
    return x * y;
}

uint zerun_s_mad24_i32(uint x, uint y, uint z) {
    return x * y + z;
}

uint zerun_u_mad24_i32(uint x, uint y, uint z) {
    return x * y + z;
}
