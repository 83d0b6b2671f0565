//! zerun's conformance suite, which runs on any device.
