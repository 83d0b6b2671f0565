// Copies to, from and between images of any layout. A work-item moves one texel.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#include "image_texels.h"

kernel void texels_to_image(write_only image3d_t image, const global uchar *buffer, ImageBox box) {
    if (texel_is_inside(&box))
        write_imageui(image, texel_in(&box), load_texel(buffer, &box));
}

kernel void texels_to_buffer(read_write image3d_t image, global uchar *buffer, ImageBox box) {
    if (texel_is_inside(&box))
        store_texel(buffer, &box, read_imageui(image, texel_in(&box)));
}

kernel void texels_between_images(write_only image3d_t destination, read_write image3d_t source,
                                  ImageBox to, ImageBox from) {
    if (texel_is_inside(&to))
        write_imageui(destination, texel_in(&to), read_imageui(source, texel_in(&from)));
}
