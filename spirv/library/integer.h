// The integer instructions for one width. integer.cl names the types, and this file forgets them.

#define PASTE(name, bits) zerun_##name##_i##bits
#define EXPAND(name, bits) PASTE(name, bits)
#define EXPORT(name) EXPAND(name, BITS)
#define ALL_ONES ((UNSIGNED)~(UNSIGNED)0)
#define PICK(condition, yes, no) select((UNSIGNED)(no), (UNSIGNED)(yes), (UNSIGNED)(condition))
// The signed limit on the side of `x`.
#define LIMIT_TOWARDS(x) ((UNSIGNED)((SIGNED)(x) >> (BITS - 1)) ^ ALL_ONES >> 1)

UNSIGNED EXPORT(s_abs_diff)(SIGNED x, SIGNED y) {
    return (UNSIGNED)max(x, y) - (UNSIGNED)min(x, y);
}

UNSIGNED EXPORT(u_abs_diff)(UNSIGNED x, UNSIGNED y) {
    return max(x, y) - min(x, y);
}

UNSIGNED EXPORT(s_add_sat)(UNSIGNED x, UNSIGNED y) {
    UNSIGNED sum = x + y;
    return PICK((SIGNED)((sum ^ x) & (sum ^ y)) < 0, LIMIT_TOWARDS(x), sum);
}

UNSIGNED EXPORT(u_add_sat)(UNSIGNED x, UNSIGNED y) {
    return min(x, (UNSIGNED)~y) + y;
}

UNSIGNED EXPORT(s_sub_sat)(UNSIGNED x, UNSIGNED y) {
    UNSIGNED difference = x - y;
    return PICK((SIGNED)((x ^ y) & (x ^ difference)) < 0, LIMIT_TOWARDS(x), difference);
}

UNSIGNED EXPORT(u_sub_sat)(UNSIGNED x, UNSIGNED y) {
    return max(x, y) - y;
}

SIGNED EXPORT(s_hadd)(SIGNED x, SIGNED y) {
    return (x & y) + ((x ^ y) >> 1);
}

UNSIGNED EXPORT(u_hadd)(UNSIGNED x, UNSIGNED y) {
    return (x & y) + ((x ^ y) >> 1);
}

SIGNED EXPORT(s_rhadd)(SIGNED x, SIGNED y) {
    return (x | y) - ((x ^ y) >> 1);
}

UNSIGNED EXPORT(u_rhadd)(UNSIGNED x, UNSIGNED y) {
    return (x | y) - ((x ^ y) >> 1);
}

SIGNED EXPORT(s_clamp)(SIGNED x, SIGNED low, SIGNED high) {
    return min(max(x, low), high);
}

UNSIGNED EXPORT(u_clamp)(UNSIGNED x, UNSIGNED low, UNSIGNED high) {
    return min(max(x, low), high);
}

UNSIGNED EXPORT(s_mad_hi)(SIGNED x, SIGNED y, UNSIGNED z) {
    return (UNSIGNED)mul_hi(x, y) + z;
}

UNSIGNED EXPORT(u_mad_hi)(UNSIGNED x, UNSIGNED y, UNSIGNED z) {
    return mul_hi(x, y) + z;
}

// The exact result has two words, and fits if the high one only repeats the low one's sign.
UNSIGNED EXPORT(s_mad_sat)(SIGNED x, SIGNED y, SIGNED z) {
    UNSIGNED low = 1u * (UNSIGNED)x * (UNSIGNED)y + (UNSIGNED)z;
    SIGNED high = mul_hi(x, y) + (z >> (BITS - 1)) + (low < (UNSIGNED)z);
    return PICK(high == (SIGNED)low >> (BITS - 1), low, LIMIT_TOWARDS(high));
}

UNSIGNED EXPORT(u_mad_sat)(UNSIGNED x, UNSIGNED y, UNSIGNED z) {
    UNSIGNED low = 1u * x * y + z;
    return PICK((mul_hi(x, y) != 0) | (low < z), ALL_ONES, low);
}

UNSIGNED EXPORT(rotate)(UNSIGNED x, UNSIGNED count) {
    return x << (count & (BITS - 1)) | x >> (-count & (BITS - 1));
}

// The rest are LLVM's intrinsics, which DPC++ leaves in its modules as imports.

UNSIGNED EXPORT(fshl)(UNSIGNED high, UNSIGNED low, UNSIGNED count) {
    return high << (count & (BITS - 1)) | low >> 1 >> (~count & (BITS - 1));
}

UNSIGNED EXPORT(fshr)(UNSIGNED high, UNSIGNED low, UNSIGNED count) {
    return high << 1 << (~count & (BITS - 1)) | low >> (count & (BITS - 1));
}

UNSIGNED EXPORT(bswap)(UNSIGNED x) {
    UNSIGNED swapped = 0;
    for (int shift = 0; shift < BITS; shift += 8)
        swapped = swapped << 8 | (x >> shift & 0xFF);
    return swapped;
}

#ifdef WIDER
WIDER EXPORT(s_upsample)(UNSIGNED high, UNSIGNED low) {
    return (WIDER)high << BITS | low;
}

WIDER EXPORT(u_upsample)(UNSIGNED high, UNSIGNED low) {
    return (WIDER)high << BITS | low;
}
#endif

#undef SIGNED
#undef UNSIGNED
#undef BITS
#undef WIDER
