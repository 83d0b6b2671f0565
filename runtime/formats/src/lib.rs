//! Reads and writes the image and volume files of the zerun command.
