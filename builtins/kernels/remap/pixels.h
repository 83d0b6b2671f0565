// Converts between pixels, packed in words as they are in memory, and floats.
//
// Integers pass through a float's mantissa. That is exact, and unlike a GPU's conversion
// instructions it runs at the full rate.

static float element_value(private const uint *words, int element) {
    int at = element * ELEMENT_BYTES;
    uint half_word = words[at / 4] >> (at & 2) * 8;
    if (TYPE == F32) {
        return as_float(words[element]);
    }
    if (TYPE == U8 && at % 2 == 1) {
        return as_float((half_word & 0xff00) | as_uint(0x1p15f)) - 0x1p15f;
    }
    // Flipping the sign bit of an i16 adds 2^15.
    float bias = TYPE == I16 ? 0x1p23f + 0x1p15f : 0x1p23f;
    return as_float((half_word & (TYPE == U8 ? 0xff : 0xffff)) ^ as_uint(bias)) - bias;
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

static float4 pixel_value(private const uint *words, int pixel) {
    int first = pixel * CHANNELS;
    return (float4)(element_value(words, first),
                    CHANNELS > 1 ? element_value(words, first + 1) : 0,
                    CHANNELS > 2 ? element_value(words, first + 2) : 0,
                    CHANNELS > 3 ? element_value(words, first + 3) : 0);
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
