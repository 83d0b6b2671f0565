// The floating-point instructions of OpenCL.std, for double.

typedef double real;
typedef double2 real2;
typedef double4 real4;
typedef ulong word;
typedef long signed_word;

#define EXPORT(name) zerun_##name##_f64
#define as_real as_double
#define as_word as_ulong
#define WORD_BITS 64
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023

#include "real/double_constants.h"
#include "real/all.h"
