// What importer.cl needs.

uint __attribute__((overloadable, const)) __spirv_SpecConstant(int id, uint value);

uint triple(uint value) {
    return 3 * value;
}

uint exporters_constant(void) {
    return __spirv_SpecConstant(0, 2u);
}

global uint count = 40;

kernel void count_up(void) {
    count++;
}
