// LLVM's memory intrinsics, which DPC++ may leave in its modules as imports.

#define DEFINE(suffix, qualifier)                                                                  \
    void zerun_memmove##suffix(qualifier uchar *to, const qualifier uchar *from, ulong bytes) {    \
        bool backwards = (ulong)to - (ulong)from < bytes;                                          \
        for (ulong done = 0; done < bytes; done++) {                                               \
            ulong at = select(done, bytes - 1 - done, (ulong)backwards);                           \
            to[at] = from[at];                                                                     \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    void zerun_memset##suffix(qualifier uchar *to, uchar value, ulong bytes) {                     \
        for (ulong at = 0; at < bytes; at++)                                                       \
            to[at] = value;                                                                        \
    }

DEFINE(, )
DEFINE(_volatile, volatile)
