// Conversions to floating point under each rounding mode, in integer arithmetic.
// A half or a bfloat16 travels as its bits.

// SPIR-V's FP Rounding Mode.
enum { TO_EVEN, TO_ZERO, UPWARD, DOWNWARD };

// The widths of a format's fraction and exponent.
#define F16 10, 5
#define F32 23, 8
#define F64 52, 11

static ulong pick(bool condition, ulong yes, ulong no) {
    return select(no, yes, (ulong)condition);
}

static ulong infinity(int fraction_bits, int exponent_bits) {
    return ((1ul << exponent_bits) - 1) << fraction_bits;
}

// The bits of ±magnitude · 2^exponent in a format.
static ulong round_to(int fraction_bits, int exponent_bits, uint mode, bool negative,
                      ulong magnitude, int exponent) {
    int zeros = clz(magnitude | 1);
    ulong aligned = magnitude << zeros;
    int biased = exponent + 63 - zeros + (1 << (exponent_bits - 1)) - 1;
    int dropped_bits = 63 - fraction_bits + max(1 - biased, 0);

    // `dropped` is the part that does not fit, as a fraction of the last kept bit.
    ulong kept = pick(dropped_bits < 64, aligned >> dropped_bits, 0);
    ulong dropped = pick(dropped_bits <= 64, aligned << (64 - dropped_bits), aligned != 0);
    bool away = mode == (negative ? DOWNWARD : UPWARD);
    bool nearest = mode == TO_EVEN;
    bool round_up = (away & (dropped != 0)) | (nearest & (dropped > (1ul << 63) - (kept & 1)));

    // The leading bit of `kept`, and a carry out of it, add to the exponent.
    ulong bits = ((ulong)max(biased - 1, 0) << fraction_bits) + kept + round_up;
    ulong largest = infinity(fraction_bits, exponent_bits) - !(away | nearest);
    ulong sign = (ulong)negative << (fraction_bits + exponent_bits);
    return sign | pick(magnitude == 0, 0, min(bits, largest));
}

static ulong narrow(int from_fraction_bits, int from_exponent_bits, int fraction_bits,
                    int exponent_bits, uint mode, ulong bits) {
    bool negative = bits >> (from_fraction_bits + from_exponent_bits);
    int all_ones = (1 << from_exponent_bits) - 1;
    int biased = bits >> from_fraction_bits & all_ones;
    ulong fraction = bits & ((1ul << from_fraction_bits) - 1);
    ulong magnitude = fraction | (ulong)(biased != 0) << from_fraction_bits;
    int exponent = max(biased, 1) - all_ones / 2 - from_fraction_bits;
    ulong finite = round_to(fraction_bits, exponent_bits, mode, negative, magnitude, exponent);

    ulong quiet = (ulong)(fraction != 0) << (fraction_bits - 1);
    ulong payload = fraction >> (from_fraction_bits - fraction_bits);
    ulong sign = (ulong)negative << (fraction_bits + exponent_bits);
    ulong special = sign | infinity(fraction_bits, exponent_bits) | quiet | payload;
    return pick(biased == all_ones, special, finite);
}

double zerun_convert_s64_f64(long x, uint mode) {
    return as_double(round_to(F64, mode, x < 0, abs(x), 0));
}

float zerun_convert_s64_f32(long x, uint mode) {
    return as_float((uint)round_to(F32, mode, x < 0, abs(x), 0));
}

ushort zerun_convert_s64_f16(long x, uint mode) {
    return round_to(F16, mode, x < 0, abs(x), 0);
}

double zerun_convert_u64_f64(ulong x, uint mode) {
    return as_double(round_to(F64, mode, false, x, 0));
}

float zerun_convert_u64_f32(ulong x, uint mode) {
    return as_float((uint)round_to(F32, mode, false, x, 0));
}

ushort zerun_convert_u64_f16(ulong x, uint mode) {
    return round_to(F16, mode, false, x, 0);
}

float zerun_convert_f64_f32(double x, uint mode) {
    return as_float((uint)narrow(F64, F32, mode, as_ulong(x)));
}

ushort zerun_convert_f64_f16(double x, uint mode) {
    return narrow(F64, F16, mode, as_ulong(x));
}

ushort zerun_convert_f32_f16(float x, uint mode) {
    return narrow(F32, F16, mode, as_uint(x));
}

ushort zerun_convert_f32_bf16(float x) {
    uint bits = as_uint(x);
    return select(bits + 0x7FFF + (bits >> 16 & 1), bits | 0x400000, isnan(x)) >> 16;
}

float zerun_convert_bf16_f32(ushort bits) {
    return as_float((uint)bits << 16);
}
