// Relaxed atomics of the whole device. Each launch's end orders them.

#define RELAXED(operation, ...)                                                                    \
    atomic_##operation##_explicit((volatile global atomic_uint *)__VA_ARGS__,                      \
                                  memory_order_relaxed, memory_scope_device)

// Looking first spares nearly all the atomics. A stale look only costs a needless one.
static inline void set_bits(global uint *word, uint bits) {
    if ((RELAXED(load, word) & bits) != bits) {
        RELAXED(fetch_or, word, bits);
    }
}

// Gives what `*word` held, which was replaced if it was `expected`.
static inline uint compare_and_swap(global uint *word, uint expected, uint desired) {
    RELAXED(compare_exchange_strong, word, &expected, desired, memory_order_relaxed);
    return expected;
}
