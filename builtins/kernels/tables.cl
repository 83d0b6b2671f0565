// Writes 960 bytes that come as arguments, so that the command list itself holds them. Every
// driver takes 1024 bytes of arguments. One work-item does it all; `to` is 64-byte aligned.

kernel void write_table(global uint16 *to, uint16 p0, uint16 p1, uint16 p2, uint16 p3, uint16 p4,
                        uint16 p5, uint16 p6, uint16 p7, uint16 p8, uint16 p9, uint16 p10,
                        uint16 p11, uint16 p12, uint16 p13, uint16 p14) {
    to[0] = p0, to[1] = p1, to[2] = p2, to[3] = p3, to[4] = p4;
    to[5] = p5, to[6] = p6, to[7] = p7, to[8] = p8, to[9] = p9;
    to[10] = p10, to[11] = p11, to[12] = p12, to[13] = p13, to[14] = p14;
}
