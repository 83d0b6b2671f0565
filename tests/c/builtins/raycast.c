// The raycaster.
#include <math.h>

#include "builtins.h"

enum { SIDE = 32, PIXELS = 9 };

static const float OPAQUE_RED[2][4] = {{1, 0, 0, 1}, {1, 0, 0, 1}};

static const zerun_camera_t FROM_BEHIND = {
    .eye = {0, 0, -4},
    .up = {0, 1, 0},
    .fovDegrees = 45,
    .nearDistance = 0.1,
    .farDistance = 100,
    .orthographic = true,
};

static zerun_source_desc_t red_cube(Fixture* f) {
    return (zerun_source_desc_t){
        .stype = ZERUN_STRUCTURE_TYPE_SOURCE_DESC,
        .cells = {memory(f, NULL, sizeof(float[SIDE][SIDE][SIDE]))},
        .components = 1,
        .range = {0, 1},
        .pTransfer = OPAQUE_RED[0],
        .numTransferEntries = 2,
        .weight = 0.5,
    };
}

static zerun_volume_desc_t volume_of(const zerun_source_desc_t* source) {
    return (zerun_volume_desc_t){
        .stype = ZERUN_STRUCTURE_TYPE_VOLUME_DESC,
        .extent = {SIDE, SIDE, SIDE},
        .numSources = 1,
        .pSources = source,
    };
}

// A frame of which only the middle pixel is drawn.
static zerun_frame_desc_t middle_pixel(Fixture* f) {
    return (zerun_frame_desc_t){
        .stype = ZERUN_STRUCTURE_TYPE_FRAME_DESC,
        .picture = {memory(f, NULL, sizeof(float[4]))},
        .format = ZERUN_PIXELS_RGBA_F32,
        .size = {PIXELS, PIXELS},
        .viewport = {PIXELS / 2, PIXELS / 2, 1, 1},
        .pCamera = &FROM_BEHIND,
    };
}

// Each sample of the cube lets 63/64 of what lies behind it through.
static bool shows_samples(const zerun_frame_desc_t* frame, int samples) {
    const float* pixel = frame->picture.ptr;
    double alpha = 1 - pow(63.0 / 64, samples);
    return fabs(pixel[0] - alpha) < 1e-4 && pixel[1] == 0 && fabs(pixel[3] - alpha) < 1e-4;
}

CASE(a_cube_has_the_known_opacity) {
    Fixture f = set_up();
    zerun_source_desc_t source = red_cube(&f);
    zerun_volume_desc_t volume = volume_of(&source);
    zerun_frame_desc_t whole = middle_pixel(&f), clipped = middle_pixel(&f);
    clipped.numClipPlanes = 1;
    clipped.pClipPlanes = &(zerun_plane_t){.point = {0, 0, 0.5}, .normal = {0, 0, 1}};
    OK(zerunAppendRaycast(f.builtins, f.list, &volume, &whole, NO_EVENTS));
    OK(zerunAppendRaycast(f.builtins, f.list, &volume, &clipped, NO_EVENTS));
    run(&f);
    TRUE(shows_samples(&whole, 64) && shows_samples(&clipped, 16));
    tear_down(&f);
}

static const float* draw(Fixture* f, const zerun_volume_desc_t* volume,
                         const zerun_frame_desc_t* frame) {
    OK(zerunAppendRaycast(f->builtins, f->list, volume, frame, NO_EVENTS));
    run(f);
    return frame->picture.ptr;
}

CASE(a_weight_and_a_camera_of_zeros_are_the_defaults) {
    Fixture f = set_up();
    zerun_source_desc_t source = red_cube(&f);
    zerun_volume_desc_t volume = volume_of(&source);
    zerun_frame_desc_t frame = middle_pixel(&f);
    source.weight = 2;
    frame.pCamera = NULL;
    float alpha = draw(&f, &volume, &frame)[3];
    TRUE(alpha > 0.9);
    source.weight = 0;
    frame.pCamera = &(zerun_camera_t){0};
    TRUE(draw(&f, &volume, &frame)[3] == alpha);

    double matrix[16];
    OK(zerunGetInverseMatrix(frame.pCamera, 1, matrix));
    frame.pCamera = NULL;
    frame.pInverseMatrix = matrix;
    TRUE(fabs(draw(&f, &volume, &frame)[3] - alpha) < 1e-3);

    source.pNext =
        &(zerun_source_options_desc_t){ZERUN_STRUCTURE_TYPE_SOURCE_OPTIONS_DESC, .off = 1};
    TRUE(draw(&f, &volume, &frame)[3] == 0);
    tear_down(&f);
}

// The values rise across the ray, so no light comes back along it.
CASE(lighting_darkens_a_slope_and_bricks_change_nothing) {
    Fixture f = set_up();
    zerun_source_desc_t source = red_cube(&f);
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        ((float*)source.cells.ptr)[i] = (i % SIDE - SIDE / 2) / 8.0f + 0.5f;
    }
    zerun_volume_desc_t volume = volume_of(&source);
    zerun_frame_options_desc_t options = {ZERUN_STRUCTURE_TYPE_FRAME_OPTIONS_DESC,
                                          .bricks = {0, 0, 2}};
    zerun_frame_desc_t frame = middle_pixel(&f);
    frame.pNext = &options;
    draw(&f, &volume, &frame);
    TRUE(shows_samples(&frame, 64));
    const char* second_march =
        strstr(strstr(zerunGetLastChoices(), "raycast_dense") + 1, "raycast_dense");
    TRUE(second_march);
    options.lighting = true;
    const float* lit = draw(&f, &volume, &frame);
    TRUE(fabs(lit[0] - 0.25 * lit[3]) < 1e-3 && lit[3] > 0.6);
    tear_down(&f);
}

CASE(a_projection_of_stored_integers) {
    Fixture f = set_up();
    // Two columns of three voxels along the volume's z, which is stored fastest.
    const int16_t cells[2][3] = {{-100, 300, 0}, {100, -300, 0}};
    const zerun_grid_t stored = {{3, 1, 2}, {1, 0, 0}, {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}}};
    const zerun_grid_t grid = {{2, 1, 3}, {0, 0, 0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    zerun_source_options_desc_t options = {
        .stype = ZERUN_STRUCTURE_TYPE_SOURCE_OPTIONS_DESC,
        .type = ZERUN_TYPE_I16,
        .scale = 2,
        .offset = 200,
    };
    OK(zerunGetAxisOrder(&stored, &grid, &options.order));
    float grey[11][4];
    OK(zerunMakeTransfer(2, (double[]){0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, LENGTH(grey), grey[0]));
    zerun_source_desc_t source = {
        .stype = ZERUN_STRUCTURE_TYPE_SOURCE_DESC,
        .pNext = &options,
        .cells = {memory(&f, cells, sizeof cells)},
        .components = 1,
        .range = {0, 1000},
        .pTransfer = grey[0],
        .numTransferEntries = LENGTH(grey),
    };
    zerun_volume_desc_t volume = volume_of(&source);
    memcpy(volume.extent, grid.extent, sizeof volume.extent);
    zerun_frame_desc_t frame = middle_pixel(&f);
    zerun_camera_t camera = {.eye = {0.3, 0, 4}, .target = {0.3, 0, 0}, .orthographic = true};
    frame.pCamera = &camera;
    frame.mode = ZERUN_MODE_MAXIMUM;
    frame.interpolation = ZERUN_INTERPOLATION_NEAREST;
    TRUE(fabs(draw(&f, &volume, &frame)[0] - 0.8) < 1e-6);

    zerun_volume_options_desc_t mirrored = {
        .stype = ZERUN_STRUCTURE_TYPE_VOLUME_OPTIONS_DESC,
        .directions = {{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
    };
    volume.pNext = &mirrored;
    TRUE(fabs(draw(&f, &volume, &frame)[0] - 0.4) < 1e-6);
    double corner[3];
    OK(zerunGetWorldPoint(&volume, (double[]){0, 0, 3}, corner));
    TRUE(fabs(corner[0] - 2.0 / 3) < 1e-12 && fabs(corner[2] - 1) < 1e-12);
    tear_down(&f);
}

// A launch takes 16.
CASE(many_layers_are_composited) {
    Fixture f = set_up();
    zerun_pitched_t layers[40];
    for (size_t i = 0; i < LENGTH(layers); i++) {
        const float pixels[2][4] = {{1 / 64.0f, 0, 0, 1 / 64.0f}, {i == 33, 0, 0, i >= 33}};
        layers[i] = (zerun_pitched_t){memory(&f, pixels, sizeof pixels)};
    }
    zerun_composite_desc_t composite = {
        .stype = ZERUN_STRUCTURE_TYPE_COMPOSITE_DESC,
        .picture = {memory(&f, NULL, sizeof(float[2][4]))},
        .format = ZERUN_PIXELS_RGBA_F32,
        .size = {1, 2},
        .numLayers = LENGTH(layers),
        .pLayers = layers,
    };
    OK(zerunAppendComposite(f.builtins, f.list, &composite, NO_EVENTS));
    run(&f);
    TRUE(shows_samples(&(zerun_frame_desc_t){.picture = composite.picture}, LENGTH(layers)));
    SAME((const float*)composite.picture.ptr + 4, ((float[]){1, 0, 0, 1}));
    tear_down(&f);
}

CASE(bricks_are_sorted_and_composited) {
    Fixture f = set_up();
    zerun_source_desc_t source = red_cube(&f);
    zerun_volume_desc_t volume = volume_of(&source);
    const zerun_brick_t bricks[] = {{{0, 0, 8}, {SIDE, SIDE, 24}}, {{0, 0, 0}, {SIDE, SIDE, 8}}};
    zerun_frame_desc_t frames[] = {middle_pixel(&f), middle_pixel(&f)};
    zerun_brick_t halves[2];
    OK(zerunSplitVolume(&volume, (uint32_t[]){1, 2, 1}, halves));
    SAME(&halves[1], ((uint32_t[]){0, SIDE / 2, 0, SIDE, SIDE / 2, SIDE}));
    uint32_t order[2];
    OK(zerunSortBricks(&volume, &frames[0], 2, bricks, order));
    SAME(order, ((uint32_t[]){1, 0}));
    for (int i = 0; i < 2; i++) {
        volume.brick = bricks[order[i]];
        OK(zerunAppendRaycast(f.builtins, f.list, &volume, &frames[i], NO_EVENTS));
    }
    barrier(f.list);
    zerun_composite_desc_t composite = {
        .stype = ZERUN_STRUCTURE_TYPE_COMPOSITE_DESC,
        .picture = {memory(&f, NULL, 4)},
        .size = {1, 1},
        .background = {0, 0, 1, 1},
        .numLayers = 2,
        .pLayers = (zerun_pitched_t[]){frames[0].picture, frames[1].picture},
    };
    OK(zerunAppendComposite(f.builtins, f.list, &composite, NO_EVENTS));
    run(&f);
    TRUE(shows_samples(&frames[0], 16) && shows_samples(&frames[1], 48));
    SAME(composite.picture.ptr, ((uint8_t[]){162, 0, 93, 255}));
    tear_down(&f);
}

CASE(min_max_and_the_guard_update) {
    Fixture f = set_up();
    const float cells[2][2] = {{3, 4}, {-5, 12}};
    zerun_source_desc_t source = red_cube(&f);
    source.cells.ptr = memory(&f, cells, sizeof cells);
    source.components = 2;
    source.pChain = "length | mul(2)";
    zerun_volume_desc_t volume = volume_of(&source);
    memcpy(volume.extent, (uint32_t[]){2, 1, 1}, sizeof volume.extent);
    float* range = memory(&f, NULL, sizeof(float[2]));
    float(*snapshot)[5][6][2] = memory(&f, NULL, 5 * sizeof *snapshot);
    OK(zerunAppendMinMax(f.builtins, f.list, &volume, 0, range, NO_EVENTS));
    OK(zerunAppendGuardUpdate(f.builtins, f.list, &volume, 0, &(zerun_pitched_t){snapshot},
                              NO_EVENTS));
    run(&f);
    TRUE(fabs(range[0] - 10) < 1e-5 && fabs(range[1] - 26) < 1e-5);
    SAME(snapshot[4][0], ((float[]){3, 4, 3, 4, 3, 4, -5, 12, -5, 12, -5, 12}));

    source.pChain = "length | mul";
    REFUSED(zerunAppendMinMax(f.builtins, f.list, &volume, 0, range, NO_EVENTS), INVALID_ARGUMENT);
    SAYS("mul");
    REFUSED(zerunAppendMinMax(f.builtins, f.list, &volume, 1, range, NO_EVENTS), INVALID_ARGUMENT);
    SAYS("sourceIndex is 1");
    tear_down(&f);
}
