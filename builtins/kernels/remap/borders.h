// Where a tap reads when its index lies outside the `size` pixels of an axis.

// On the 1/32 grid, a transparent border decides by the position alone and then extends the image.
#define EXTENSION                                                                                  \
    (BORDER == TRANSPARENT && GRID_32 ? (TAPS == LINEAR ? REPLICATE : REFLECT_101) : BORDER)

#define PERIODIC (EXTENSION == WRAP || EXTENSION == REFLECT || EXTENSION == REFLECT_101)

// Whether taps can miss the source.
#define BOUNDED (EXTENSION == CONSTANT || EXTENSION == TRANSPARENT)

static int period_of(int size) {
    return EXTENSION == WRAP ? size : EXTENSION == REFLECT ? 2 * size : max(2 * size - 2, 1);
}

// The phase of an index is the index itself or, under a periodic border, its place in the period.
static int phase_of(int index, int size) {
    if (!PERIODIC) {
        return index;
    }
    int period = period_of(size);
    if (index < -period || index >= 2 * period) {
        index %= period;
    }
    return index < 0 ? index + period : index >= period ? index - period : index;
}

static int next_phase(int phase, int size) {
    return PERIODIC && phase + 1 == period_of(size) ? 0 : phase + 1;
}

// The pixel that is read. Under a bounded border it may still lie outside.
static int pixel_at(int phase, int size) {
    if (EXTENSION == REPLICATE) {
        return clamp(phase, 0, size - 1);
    }
    if (EXTENSION == REFLECT || EXTENSION == REFLECT_101) {
        return phase < size ? phase : period_of(size) - phase - (EXTENSION == REFLECT ? 1 : 0);
    }
    return phase;
}

// Whether a position in the pixel `index` gets a value from the source.
static bool reaches_source(int index, int size) {
    if (BOUNDED) {
        return (uint)(index + TAPS_AFTER) < (uint)(size + TAPS - 1);
    }
    return BORDER != TRANSPARENT || (uint)index < (uint)size;
}
