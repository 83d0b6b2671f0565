// Does nothing, to time a launch.

kernel void empty(void) {}
