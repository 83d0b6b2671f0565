// A module that cannot be built without exporter.cl. Both have a specialization constant 0.

uint __attribute__((overloadable, const)) __spirv_SpecConstant(int id, uint value);
uint triple(uint value);
uint exporters_constant(void);
extern global uint count;

kernel void triple_in_place(global uint* value) {
    *value = triple(*value);
}

kernel void both_constants(global uint* values) {
    values[0] = __spirv_SpecConstant(0, 1u);
    values[1] = exporters_constant();
}

kernel void count_up_and_read(global uint* value) {
    *value = ++count;
}
