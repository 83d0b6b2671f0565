// A box of bytes with pitches of its own on each side.

typedef struct {
    ulong row_bytes, rows, slices;
    ulong destination_row_pitch_bytes, destination_slice_pitch_bytes;
    ulong source_row_pitch_bytes, source_slice_pitch_bytes;
} Box;

static inline global uchar *destination_row(global uchar *first, const Box *box, ulong y, ulong z) {
    return first + z * box->destination_slice_pitch_bytes + y * box->destination_row_pitch_bytes;
}

static inline const global uchar *source_row(const global uchar *first, const Box *box, ulong y,
                                             ulong z) {
    return first + z * box->source_slice_pitch_bytes + y * box->source_row_pitch_bytes;
}
