// Appends every builtin in a spread of forms, and prints the variants that were chosen.
// With ZERUN_SWEEP=full there are many more. Each form goes to a recorded and an immediate list.
#include "intel.h"

enum { BYTES = 8 << 20, PITCH = 4096 };

static Fixture f;
static ze_command_list_handle_t lists[2];
static ze_event_handle_t ready, done;
// Device, host and device memory.
static char *a, *b, *c;

#define APPEND(builtin, ...)                                                              \
    for (size_t which = 0; which < LENGTH(lists); which++) {                              \
        ze_result_t code =                                                                \
            zerunAppend##builtin(f.builtins, lists[which], __VA_ARGS__, done, 1, &ready); \
        puts(code == ZE_RESULT_SUCCESS ? zerunGetLastChoices() : zerunGetLastError());    \
        OK(code);                                                                         \
    }

// How many of a list of forms to take.
static size_t first(size_t quick, size_t all) {
    const char* sweep = getenv("ZERUN_SWEEP");
    return sweep && strcmp(sweep, "full") == 0 ? all : quick;
}

static void copies(void) {
    for (size_t offset = 0; offset < 2; offset++) {
        for (size_t bytes = 16; bytes <= 4096; bytes *= 256) {
            APPEND(Copy, a, b + offset, bytes);
            zerun_box_copy_desc_t box = {ZERUN_STRUCTURE_TYPE_BOX_COPY_DESC,
                                         NULL,
                                         {a, 2 * PITCH},
                                         {c + offset, 2 * PITCH},
                                         {bytes, 9, 9}};
            APPEND(BoxCopy, &box);
        }
    }
    APPEND(Fill, a + 1, "four", 4, 4096);
    for (zerun_type_t type = ZERUN_TYPE_U8; type <= ZERUN_TYPE_F32; type++) {
        APPEND(Sequence, &((zerun_sequence_desc_t){ZERUN_STRUCTURE_TYPE_SEQUENCE_DESC, NULL, a,
                                                   type, 0, 99}));
        if (type >= ZERUN_TYPE_U32 && type <= ZERUN_TYPE_I64) {
            APPEND(Tasks, &((zerun_tasks_desc_t){ZERUN_STRUCTURE_TYPE_TASKS_DESC, NULL, a, type, 0,
                                                 99, 1}));
        }
    }
}

static void copy_image(ze_image_desc_t created, size_t offset, bool three_channels) {
    zerun_image_copy_desc_t copy = whole_image(&created, a + offset);
    copy.threeChannels = three_channels;
    APPEND(CopyToImage, &copy);
    APPEND(CopyFromImage, &copy);
    zerun_image_to_image_desc_t across = {
        .stype = ZERUN_STRUCTURE_TYPE_IMAGE_TO_IMAGE_DESC,
        .destination = {copy.hImage, &created, {2}},
        .source = {copy.hImage, &created},
        .extent = {2, copy.extent[1], copy.extent[2]},
    };
    APPEND(ImageToImage, &across);
}

static void images(void) {
    // Those of four bytes come first, and share their kernels.
    const ze_image_format_layout_t layouts[] = {
        ZE_IMAGE_FORMAT_LAYOUT_32,          ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
        ZE_IMAGE_FORMAT_LAYOUT_16_16,       ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2,
        ZE_IMAGE_FORMAT_LAYOUT_11_11_10,    ZE_IMAGE_FORMAT_LAYOUT_5_6_5,
        ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1,     ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4,
        ZE_IMAGE_FORMAT_LAYOUT_16,          ZE_IMAGE_FORMAT_LAYOUT_8_8,
        ZE_IMAGE_FORMAT_LAYOUT_8,           ZE_IMAGE_FORMAT_LAYOUT_32_32,
        ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32,
    };
    for (size_t i = 0; i < first(5, LENGTH(layouts)); i++) {
        for (ze_image_type_t type = ZE_IMAGE_TYPE_1D; type <= ZE_IMAGE_TYPE_3D; type++) {
            copy_image(image_desc(type, layouts[i], ZE_IMAGE_FORMAT_TYPE_UNORM), 0, false);
        }
        ze_image_desc_t flat = image_desc(ZE_IMAGE_TYPE_2D, layouts[i], ZE_IMAGE_FORMAT_TYPE_UINT);
        flat.flags = 0;
        copy_image(flat, 1, false);
    }
    const ze_image_format_layout_t of_four[] = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
                                                ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16};
    for (size_t i = 0; i < first(0, LENGTH(of_four)); i++) {
        copy_image(image_desc(ZE_IMAGE_TYPE_2D, of_four[i], ZE_IMAGE_FORMAT_TYPE_UINT), 0, true);
    }
}

static void remaps(void) {
    const struct {
        zerun_type_t type;
        uint32_t channels;
        zerun_border_t border;
        size_t offset;
    } forms[] = {
        {ZERUN_TYPE_U8, 1, ZERUN_BORDER_CONSTANT},   {ZERUN_TYPE_F32, 4, ZERUN_BORDER_TRANSPARENT},
        {ZERUN_TYPE_I16, 2, ZERUN_BORDER_WRAP, 1},   {ZERUN_TYPE_U8, 8, ZERUN_BORDER_REFLECT},
        {ZERUN_TYPE_U8, 3, ZERUN_BORDER_REFLECT101}, {ZERUN_TYPE_U16, 3, ZERUN_BORDER_REPLICATE},
        {ZERUN_TYPE_F32, 1, ZERUN_BORDER_CONSTANT},
    };
    zerun_remap_desc_t desc = {ZERUN_STRUCTURE_TYPE_REMAP_DESC, .sourceSize = {64, 48},
                               .size = {64, 48}};
    for (size_t i = 0; i < first(4, LENGTH(forms)); i++) {
        desc.type = forms[i].type;
        desc.channels = forms[i].channels;
        desc.border = forms[i].border;
        desc.source = (zerun_pitched_t){a + forms[i].offset, PITCH};
        desc.destination = (zerun_pitched_t){b + forms[i].offset, PITCH};
        desc.map = desc.secondMap = (zerun_pitched_t){c + forms[i].offset, PITCH};
        for (desc.interpolation = 0; desc.interpolation < first(1, 4); desc.interpolation++) {
            APPEND(Remap, &desc);
        }
    }
    desc.interpolation = ZERUN_INTERPOLATION_CUBIC;
    desc.precision = ZERUN_PRECISION_GRID32;
    desc.channels = 1;
    for (size_t i = 0; i < first(1, 4); i++) {
        desc.mapForm = ZERUN_MAP_FIXED_POINT - i;
        desc.relative = i % 2;
        APPEND(Remap, &desc);
    }
}

static void labels(void) {
    const zerun_type_t types[] = {ZERUN_TYPE_U32, ZERUN_TYPE_I32, ZERUN_TYPE_U16, ZERUN_TYPE_U8};
    for (size_t i = 0; i < first(1, LENGTH(types)); i++) {
        for (size_t odd = 0; odd < 2; odd++) {
            zerun_exclude_edges_desc_t exclude = {ZERUN_STRUCTURE_TYPE_EXCLUDE_EDGES_DESC,
                                                  NULL,
                                                  types[i],
                                                  a + 4 * odd,
                                                  c,
                                                  (uint32_t*)b,
                                                  {64, 64, 64},
                                                  .keepIds = odd};
            APPEND(ExcludeEdges, &exclude);
            zerun_label_components_desc_t label = {ZERUN_STRUCTURE_TYPE_LABEL_COMPONENTS_DESC,
                                                   NULL,
                                                   types[i],
                                                   a + 4 * odd,
                                                   (uint32_t*)c,
                                                   (uint32_t*)b,
                                                   {64, 64, 64},
                                                   .connectivity = i,
                                                   .binary = odd};
            APPEND(LabelComponents, &label);
        }
    }
}

static void raycasts(void) {
    zerun_source_options_desc_t stored = {ZERUN_STRUCTURE_TYPE_SOURCE_OPTIONS_DESC};
    zerun_frame_options_desc_t options = {ZERUN_STRUCTURE_TYPE_FRAME_OPTIONS_DESC};
    zerun_source_desc_t sources[] = {scalars(a), scalars(b)};
    zerun_volume_desc_t volume = cube_of(sources, 1);
    zerun_frame_desc_t frame = frame_in(c);
    sources[0].pNext = &stored;
    frame.pNext = &options;
    APPEND(MinMax, &volume, 0, (float*)c);
    APPEND(GuardUpdate, &volume, 0, &frame.picture);
    zerun_composite_desc_t composite = {ZERUN_STRUCTURE_TYPE_COMPOSITE_DESC, .picture = {c},
                                        .size = {64, 64}, .numLayers = 1,
                                        .pLayers = &sources[0].cells};
    APPEND(Composite, &composite);
    APPEND(Raycast, &volume, &frame);
    frame.noSkipping = true;
    options.bricks[0] = 2;
    APPEND(Raycast, &volume, &frame);
    frame.noSkipping = false;

    sources[1].components = 3;
    sources[1].pChain = "length | pow(0.5)";
    for (size_t form = 0; form < first(0, 3); form++) {
        stored.type = (zerun_type_t[]){ZERUN_TYPE_F32, ZERUN_TYPE_U8, ZERUN_TYPE_I16}[form];
        stored.scale = form == 2 ? 0.5 : 1;
        stored.order.reversed[1] = form == 2;
        volume.numSources = form == 2 ? 2 : 1;
        for (int look = 0; look < 4; look++) {
            frame.mode = look % 3;
            options.lighting = look == 3;
            APPEND(Raycast, &volume, &frame);
        }
        APPEND(GuardUpdate, &volume, 0, &frame.picture);
    }
}

CASE(large_sweep) {
    f = set_up();
    lists[0] = f.list;
    lists[1] = immediate_list(ASYNCHRONOUS, 0);
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ready = new_event(pool, 0);
    done = new_event(pool, 1);
    OK(zeEventHostSignal(ready));
    a = device_memory(BYTES);
    b = host_memory(BYTES);
    c = device_memory(BYTES);
    copies();
    if (has_images()) {
        images();
    }
    remaps();
    labels();
    raycasts();
    run(&f);
    OK(zeCommandListDestroy(lists[1]));
    tear_down(&f);
}
