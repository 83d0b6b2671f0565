// Converts between pixels, packed in words as they are in memory, and floats.

// A GPU's conversion instructions run at a fraction of its rate, so there most integers are put
// into the mantissa of a power of two, which is then subtracted. That is just as exact. Adding
// `zero` keeps the power in a register, so that NVIDIA masks and merges in one instruction.
static float element_value(private const uint *words, int element, int zero) {
    int at = element * ELEMENT_BYTES;
    int bits = get_field(words, at, ELEMENT_BYTES);
    if (TYPE == F32) {
        return as_float(bits);
    }
    if (AS_LANES || at % 4 == 3) {
        return TYPE == I16 ? bits << 16 >> 16 : bits;
    }
    if (at % 4 == 1) {
        return as_float((words[at / 4] & 0xff00) | (as_uint(0x1p15f) + zero)) - 0x1p15f;
    }
    // Flipping the sign bit of an i16 adds 2^15.
    float bias = TYPE == I16 ? 0x1p23f + 0x1p15f : 0x1p23f;
    return as_float(bits ^ (as_uint(bias) + zero)) - bias;
}

// Rounds to nearest even and saturates. Only the element's own bits are meaningful.
static uint element_bits(float value) {
    if (TYPE == F32) {
        return as_uint(value);
    }
    if (TAPS > LINEAR) {
        float least = TYPE == I16 ? SHRT_MIN : 0;
        float greatest = TYPE == U8 ? UCHAR_MAX : TYPE == I16 ? SHRT_MAX : USHRT_MAX;
        value = value > least ? value : least;
        value = value < greatest ? value : greatest;
    }
    return as_uint(value + 0x1.8p23f);
}

static float4 pixel_value(private const uint *words, int pixel, int zero) {
    int first = pixel * CHANNELS;
    return (float4)(element_value(words, first, zero),
                    CHANNELS > 1 ? element_value(words, first + 1, zero) : 0,
                    CHANNELS > 2 ? element_value(words, first + 2, zero) : 0,
                    CHANNELS > 3 ? element_value(words, first + 3, zero) : 0);
}

static void put_value(private uint *words, int pixel, float4 value) {
    float channels[4] = {value.x, value.y, value.z, value.w};
    for (int channel = 0; channel < CHANNELS; channel++) {
        int at = pixel * PIXEL_BYTES + channel * ELEMENT_BYTES;
        put_field(words, at, ELEMENT_BYTES, element_bits(channels[channel]));
    }
}

// Copies the bits of the first pixel of `from`.
static void put_pixel(private uint *words, int pixel, private const uint *from) {
    int unit = access_bytes(PIXEL_BYTES, 4);
    for (int at = 0; at < PIXEL_BYTES; at += unit) {
        put_field(words, pixel * PIXEL_BYTES + at, unit, get_field(from, at, unit));
    }
}
