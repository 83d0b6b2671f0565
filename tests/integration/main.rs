//! The conformance suite on this machine's devices, and the evidence for Intel's.

mod compiler;
mod front_end;
mod intel;
mod suite;
mod vectoriser;
