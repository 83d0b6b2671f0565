//! Bindings to the oneAPI Level Zero API, with the loader opened at run time.
