// Images and samplers.
#include "client.h"

static ze_image_desc_t image_desc(ze_image_type_t type, ze_image_format_type_t format) {
    return (ze_image_desc_t){
        .stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
        .type = type,
        .format = {ZE_IMAGE_FORMAT_LAYOUT_32, format, ZE_IMAGE_FORMAT_SWIZZLE_R,
                   ZE_IMAGE_FORMAT_SWIZZLE_0, ZE_IMAGE_FORMAT_SWIZZLE_0, ZE_IMAGE_FORMAT_SWIZZLE_1},
    };
}

static ze_image_handle_t new_image(const ze_image_desc_t* desc) {
    ze_image_handle_t image;
    OK(zeImageCreate(context, device, desc, &image));
    return image;
}

// Uploads an image, copies it to another, and reads back all but the first texel on each axis.
static void round_trip(ze_image_type_t type, uint32_t width, uint32_t height, uint32_t depth) {
    uint32_t texels[5 * 4 * 3], part[LENGTH(texels)];
    for (uint32_t i = 0; i < LENGTH(texels); i++) {
        texels[i] = 0x01010101 * i;
    }
    ze_image_desc_t desc = image_desc(type, ZE_IMAGE_FORMAT_TYPE_UINT);
    desc.width = width;
    desc.height = height;
    desc.depth = depth;
    ze_image_handle_t first = new_image(&desc), second = new_image(&desc);
    uint32_t top = height > 1, front = depth > 1;
    ze_image_region_t region = {1, top, front, width - 1, height - top, depth - front};
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendImageCopyFromMemory(list, first, texels, NULL, NULL, 0, NULL));
    barrier(list);
    OK(zeCommandListAppendImageCopy(list, second, first, NULL, 0, NULL));
    barrier(list);
    OK(zeCommandListAppendImageCopyToMemory(list, part, second, &region, NULL, 0, NULL));
    finish(list);
    const uint32_t* next = part;
    for (uint32_t z = front; z < depth; z++) {
        for (uint32_t y = top; y < height; y++) {
            for (uint32_t x = 1; x < width; x++) {
                EQUAL(*next++, texels[(z * height + y) * width + x]);
            }
        }
    }
    OK(zeImageDestroy(first));
    OK(zeImageDestroy(second));
}

CASE(images_of_each_dimension_hold_their_texels) {
    round_trip(ZE_IMAGE_TYPE_1D, 5, 1, 1);
    round_trip(ZE_IMAGE_TYPE_2D, 5, 4, 1);
    round_trip(ZE_IMAGE_TYPE_3D, 5, 4, 3);
}

CASE(a_sampler_filters_and_clamps) {
    const float texels[] = {10, 30}, expected[] = {10, 10, 20, 30, 30, 30};
    ze_image_desc_t desc = image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_TYPE_FLOAT);
    desc.width = LENGTH(texels);
    desc.height = 1;
    ze_image_handle_t image = new_image(&desc);
    ze_sampler_desc_t sampler_desc = {
        .stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
        .addressMode = ZE_SAMPLER_ADDRESS_MODE_CLAMP,
        .filterMode = ZE_SAMPLER_FILTER_MODE_LINEAR,
    };
    ze_sampler_handle_t sampler;
    OK(zeSamplerCreate(context, device, &sampler_desc, &sampler));

    float* out = host_memory(sizeof expected);
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_kernel(module, "sample", LENGTH(expected));
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof image, &image));
    OK(zeKernelSetArgumentValue(kernel, 2, sizeof sampler, &sampler));
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendImageCopyFromMemory(list, image, texels, NULL, NULL, 0, NULL));
    barrier(list);
    launch(list, kernel, 1);
    finish(list);
    EQUAL(memcmp(out, expected, sizeof expected), 0);
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    OK(zeSamplerDestroy(sampler));
    OK(zeImageDestroy(image));
    release(out);
}

CASE(bad_images_are_refused) {
    ze_image_handle_t image;
    ze_image_desc_t desc = image_desc(ZE_IMAGE_TYPE_1D, ZE_IMAGE_FORMAT_TYPE_UINT);
    REFUSED(zeImageCreate(context, device, &desc, &image), UNSUPPORTED_SIZE);
    desc.width = 1ull << 40;
    REFUSED(zeImageCreate(context, device, &desc, &image), UNSUPPORTED_SIZE);
    desc.width = 4;
    desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_NV12;
    REFUSED(zeImageCreate(context, device, &desc, &image), UNSUPPORTED_IMAGE_FORMAT);
}
