// What the cases on Intel's driver share. Nothing is executed there, so they compare no results.
#pragma once

#include "../builtins/builtins.h"

// Of tests/intel/loader.c.
unsigned mock_waits(void) __attribute__((weak));
extern _Atomic unsigned mock_device_allocations __attribute__((weak));
extern _Atomic unsigned mock_events_created __attribute__((weak));
extern _Atomic unsigned mock_images_destroyed __attribute__((weak));

static inline bool has_images(void) {
    ze_device_image_properties_t limits = {ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
    return zeDeviceGetImageProperties(device, &limits) == ZE_RESULT_SUCCESS &&
           limits.maxImageDims3D > 0;
}

static inline zerun_source_desc_t scalars(const void* cells) {
    return (zerun_source_desc_t){ZERUN_STRUCTURE_TYPE_SOURCE_DESC, .cells = {cells},
                                 .components = 1};
}

static inline zerun_volume_desc_t cube_of(const zerun_source_desc_t* sources, uint32_t count) {
    return (zerun_volume_desc_t){
        .stype = ZERUN_STRUCTURE_TYPE_VOLUME_DESC,
        .extent = {16, 16, 16},
        .numSources = count,
        .pSources = sources,
    };
}

static inline zerun_frame_desc_t frame_in(const void* picture) {
    return (zerun_frame_desc_t){ZERUN_STRUCTURE_TYPE_FRAME_DESC, .picture = {picture},
                                .size = {64, 64}};
}
