// Copies to, from and between images.
#include "builtins.h"

CASE(three_channels_to_an_image_and_four_back) {
    Fixture f = set_up();
    ze_image_desc_t created =
        image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM);
    zerun_image_copy_desc_t copy = {
        .stype = ZERUN_STRUCTURE_TYPE_IMAGE_COPY_DESC,
        .pImageDesc = &created,
        .origin = {3, 1, 0},
        .extent = {1, 2, 1},
        .buffer = {memory(&f, "red_grn", 7), .rowPitch = 4},
        .threeChannels = true,
    };
    OK(zeImageCreate(context, device, &created, &copy.hImage));
    OK(zerunAppendCopyToImage(f.builtins, f.list, &copy, NO_EVENTS));
    barrier(f.list);
    copy.buffer.ptr = memory(&f, "--------", 8);
    copy.threeChannels = false;
    OK(zerunAppendCopyFromImage(f.builtins, f.list, &copy, NO_EVENTS));
    run(&f);
    SAME(copy.buffer.ptr, "red\0grn");
    OK(zerunBuiltinsReset(f.builtins));
    OK(zeImageDestroy(copy.hImage));
    tear_down(&f);
}

// The driver's own copies say where the texels are. In them, the layer of a 1D array is y.
CASE(every_kind_of_image_agrees_with_the_drivers_copies) {
    uint16_t texels[64];
    for (size_t i = 0; i < LENGTH(texels); i++) {
        texels[i] = 1000 * i + 1;
    }
    for (ze_image_type_t type = ZE_IMAGE_TYPE_1D; type <= ZE_IMAGE_TYPE_3D; type++) {
        Fixture f = set_up();
        ze_image_desc_t created =
            image_desc(type, ZE_IMAGE_FORMAT_LAYOUT_5_6_5, ZE_IMAGE_FORMAT_TYPE_UNORM);
        zerun_image_copy_desc_t in = whole_image(&created, memory(&f, texels, sizeof texels));
        zerun_image_copy_desc_t out = whole_image(&created, memory(&f, NULL, sizeof texels));
        zerun_image_to_image_desc_t across = {
            .stype = ZERUN_STRUCTURE_TYPE_IMAGE_TO_IMAGE_DESC,
            .destination = {out.hImage, &created},
            .source = {in.hImage, &created},
            .extent = {in.extent[0], in.extent[1], in.extent[2]},
        };
        void* by_the_driver = memory(&f, NULL, sizeof texels);
        OK(zerunAppendCopyToImage(f.builtins, f.list, &in, NO_EVENTS));
        EQUAL(!!strstr(zerunGetLastChoices(), ".layers"), type == ZE_IMAGE_TYPE_1DARRAY);
        barrier(f.list);
        OK(zerunAppendImageToImage(f.builtins, f.list, &across, NO_EVENTS));
        barrier(f.list);
        OK(zerunAppendCopyFromImage(f.builtins, f.list, &out, NO_EVENTS));
        OK(zeCommandListAppendImageCopyToMemory(f.list, by_the_driver, out.hImage, NULL,
                                                NO_EVENTS));
        run(&f);
        size_t bytes = sizeof(uint16_t) * in.extent[0] * in.extent[1] * in.extent[2];
        TRUE(memcmp(out.buffer.ptr, texels, bytes) == 0);
        TRUE(memcmp(by_the_driver, texels, bytes) == 0);
        tear_down(&f);
        OK(zeImageDestroy(in.hImage));
        OK(zeImageDestroy(out.hImage));
    }
}

CASE(an_image_that_takes_no_builtin_is_refused) {
    Fixture f = set_up();
    const ze_image_desc_t plain =
        image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UINT);
    ze_image_desc_t told = plain;
    zerun_image_copy_desc_t copy = whole_image(&told, memory(&f, NULL, 16));
    told.format.layout = ZE_IMAGE_FORMAT_LAYOUT_NV12;
    REFUSED(zerunAppendCopyToImage(f.builtins, f.list, &copy, NO_EVENTS), UNSUPPORTED_IMAGE_FORMAT);
    SAYS("media formats");
    told = plain;
    told.miplevels = 3;
    REFUSED(zerunAppendCopyToImage(f.builtins, f.list, &copy, NO_EVENTS), UNSUPPORTED_FEATURE);
    SAYS("mipmaps");
    OK(zeImageDestroy(copy.hImage));
    tear_down(&f);
}

CASE(the_drivers_code_reaches_the_caller) {
    Fixture f = set_up();
    ze_image_desc_t told =
        image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UNORM);
    zerun_image_copy_desc_t copy = whole_image(&told, memory(&f, NULL, 16));
    told.flags = 0xff00;
    REFUSED(zerunAppendCopyToImage(f.builtins, f.list, &copy, NO_EVENTS), INVALID_ENUMERATION);
    SAYS("gave ZE_RESULT_ERROR_INVALID_ENUMERATION");
    OK(zeImageDestroy(copy.hImage));
    tear_down(&f);
}
