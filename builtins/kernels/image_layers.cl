// As `image_texels.cl`, for arrays of 1D images. Seen as an `image3d_t`, their layer would be z on
// some devices, but y on Intel GPUs.

#include "image_texels.h"

kernel void layers_to_image(write_only image1d_array_t image, const global uchar *buffer,
                            ImageBox box) {
    if (texel_is_inside(&box))
        write_imageui(image, texel_in(&box).xz, load_texel(buffer, &box));
}

kernel void layers_to_buffer(read_write image1d_array_t image, global uchar *buffer, ImageBox box) {
    if (texel_is_inside(&box))
        store_texel(buffer, &box, read_imageui(image, texel_in(&box).xz));
}

kernel void layers_between_images(write_only image1d_array_t destination,
                                  read_write image1d_array_t source, ImageBox to, ImageBox from) {
    if (texel_is_inside(&to))
        write_imageui(destination, texel_in(&to).xz, read_imageui(source, texel_in(&from).xz));
}
