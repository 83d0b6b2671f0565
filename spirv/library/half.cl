// The instructions whose result for a half is not that for a float, rounded.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

half zerun_nan_f16(ushort code) {
    return as_half((ushort)(code | 0x7E00));
}

half zerun_nextafter_f16(half from, half towards) {
    float x = from, y = towards;
    if (isunordered(x, y))
        return x + y;
    if (x == y)
        return towards;
    if (x == 0)
        return copysign(0x1p-24f, y);
    return as_half((ushort)(as_ushort(from) + ((x < y) == (x > 0) ? 1 : -1)));
}

half zerun_fract_f16(half x, half *whole) {
    float below;
    float fraction = fract((float)x, &below);
    *whole = below;
    return fraction > 0x1.ffcp-1f ? 0x1.ffcp-1f : fraction;
}
