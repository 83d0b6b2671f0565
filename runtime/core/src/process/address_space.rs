//! Keeps zerun's threads within a limit on addresses (`ulimit -v`), as batch systems set one.

use rustix::process::{Resource, getrlimit};

/// What glibc reserves for each of the up to eight arenas that it gives a core's threads.
const ARENA_BYTES: usize = 64 << 20;
const SMALLEST_STACK_BYTES: usize = 1 << 20;

fn limit() -> usize {
    let limit = getrlimit(Resource::As).current;
    limit.map_or(usize::MAX, |bytes| bytes as usize)
}

/// `wanted`, or less if `count` such stacks would take more than a sixteenth of the limit.
pub(crate) fn stack_bytes(wanted: usize, count: usize) -> usize {
    let share = (limit() / 16 / count).max(SMALLEST_STACK_BYTES);
    wanted.min(share - share % SMALLEST_STACK_BYTES)
}

/// Each thread that calls `malloc` gets an arena while addresses last, which leaves none for
/// anything else. So arenas are held to an eighth of the limit, unless the user has chosen.
pub(crate) fn limit_arenas() {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let arenas = (limit() / 8 / ARENA_BYTES).max(1);
    if arenas < 8 * cores && std::env::var_os("MALLOC_ARENA_MAX").is_none() {
        // SAFETY: it takes any number, at any time.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int) };
    }
}
