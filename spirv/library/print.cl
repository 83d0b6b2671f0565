// `printf` on the device: appends the format and its arguments to the launch's print buffer.
// src/printing.rs describes the records and formats them.

typedef struct {
    atomic_uint used_bytes;
    uint padding;
} Buffer;

typedef struct {
    ulong bits;
    ulong width;
} Scalar;

static bool is_digit(char letter) {
    return (letter >= '0') & (letter <= '9');
}

static bool ends_conversion(char letter) {
    bool is_letter = ((letter | 0x20) >= 'a') & ((letter | 0x20) <= 'z');
    return (is_letter & (letter != 'h') & (letter != 'l') & (letter != 'v') & (letter != 'z')) |
           (letter == '%');
}

// Copies `text` and its terminator to `out + at`, unless `out` is null. Returns where it ends.
static uint put_text(volatile global char *out, uint at, const char *text) {
    do {
        if (out)
            out[at] = *text;
        at++;
    } while (*text++);
    return at;
}

// Puts the format, then the text of each `%s` that is not null.
static uint put_texts(volatile global char *out, const char *format, const Scalar *scalars, uint count) {
    uint end = put_text(out, 0, format);
    if (count == 0)
        return end;
    uint next = 0, components = 0;
    bool in_conversion = false, in_vector_size = false;
    for (char letter; (letter = *format) && next < count; format++) {
        if (!in_conversion) {
            in_conversion = letter == '%';
        } else if (in_vector_size & is_digit(letter)) {
            components = 10 * components + letter - '0';
        } else if (ends_conversion(letter)) {
            if (letter == 's' && scalars[next].bits)
                end = put_text(out, end, (const char *)scalars[next].bits);
            next += letter == '%' ? 0 : max(components, 1u);
            components = in_conversion = in_vector_size = false;
        } else {
            in_vector_size = letter == 'v';
            next += letter == '*';
        }
    }
    return end;
}

// Only the first `searched` scalars can be texts. For none, the format need not be read, which is
// most of the code.
int zerun_printf(global Buffer *buffer, uint capacity, const char *format, const Scalar *scalars,
                 uint count, uint searched) {
    uint head_bytes = 8 + count * sizeof(Scalar);
    uint bytes = (head_bytes + put_texts(0, format, scalars, searched) + 7) & ~7;
    if (atomic_load_explicit(&buffer->used_bytes, memory_order_relaxed) > capacity)
        return -1;
    uint start = atomic_fetch_add_explicit(&buffer->used_bytes, bytes, memory_order_relaxed);
    // On a CPU, volatile stores are loops over the lanes, which are short and compile quickly.
    volatile global ulong *record = (global ulong *)(buffer + 1) + start / 8;
    if (start + bytes > capacity) {
        if (start < capacity)
            record[0] = 0;
        return -1;
    }
    record[0] = (ulong)count << 32 | bytes;
#pragma nounroll
    for (uint i = 0; i < 2 * count; i++)
        record[1 + i] = ((const ulong *)scalars)[i];
    put_texts((volatile global char *)record + head_bytes, format, scalars, searched);
    return 0;
}

// Stands in for DPC++'s `__devicelib_assert_fail`, and words its message alike.
void zerun_assert_fail(const char *condition, const char *file, int line, const char *function,
                       ulong3 global_id, ulong3 local_id) {
    printf("%s:%d: %s: global id: [%v3lu], local id: [%v3lu] Assertion `%s` failed.\n", file, line,
           function, global_id, local_id, condition);
}
