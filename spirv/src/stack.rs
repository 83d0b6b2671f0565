//! Room for the compiler's recursion, whatever stack its caller has.

/// More than any recursion needs whose depth has a small limit.
const RESERVE_BYTES: usize = 1 << 20;
const SEGMENT_BYTES: usize = 16 << 20;

/// Runs `work`, on a new segment of stack if little is left. A recursion that can go as deep as a
/// kernel is long passes through here at each level.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RESERVE_BYTES, SEGMENT_BYTES, work)
}
