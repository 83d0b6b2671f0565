// A module that cannot be built without exporter.cl.

uint triple(uint value);

kernel void triple_in_place(global uint* value) {
    *value = triple(*value);
}
