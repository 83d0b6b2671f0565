// LLVM's memory intrinsics, which DPC++ may leave in its modules as imports.

void zerun_memmove(uchar *to, const uchar *from, ulong bytes) {
    bool backwards = (ulong)to - (ulong)from < bytes;
    for (ulong done = 0; done < bytes; done++) {
        ulong at = select(done, bytes - 1 - done, (ulong)backwards);
        to[at] = from[at];
    }
}

void zerun_memset(uchar *to, uchar value, ulong bytes) {
    for (ulong at = 0; at < bytes; at++)
        to[at] = value;
}
