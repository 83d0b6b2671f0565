// The floating-point instructions of OpenCL.std, for float.

typedef float real;
typedef float2 real2;
typedef float4 real4;
typedef uint word;
typedef int signed_word;

#define EXPORT(name) zerun_##name##_f32
#define as_real as_float
#define as_word as_uint
#define WORD_BITS 32
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127

#include "real/float_constants.h"
#include "real/all.h"
