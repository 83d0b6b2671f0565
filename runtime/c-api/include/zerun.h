// zerun's builtin kernels for Level Zero programs. Link with -lzerun -lze_loader.
//
// Each zerunAppend function adds one builtin to your own command list, under any Level Zero driver.
// Like Level Zero's own commands, it waits for `phWaitEvents` and signals `hSignalEvent`, both of
// which are optional, and the call itself never waits for the device. The list must be of a queue
// group that computes. A refused call appends nothing, and zerunGetLastError says why.
//
// Memory comes from zeMemAllocDevice, zeMemAllocHost or zeMemAllocShared in the handle's context,
// and is checked against its allocation. An output must share no byte with an input.
//
// Set a descriptor's `stype`, and zero whatever you do not set. A zero is the field's default, or
// is refused. A descriptor and all that it points to on the host are read during the call only.
// Vectors are (x, y, z). Enumerations are 32 bits.
#ifndef ZERUN_H
#define ZERUN_H

#include <level_zero/ze_api.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The builtins on one device. The handle owns their kernels, and one block of scratch memory for
// each list, which that list's builtins use in turn. Threads may share it.
typedef struct _zerun_builtins_handle_t *zerun_builtins_handle_t;

ze_result_t zerunBuiltinsCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                zerun_builtins_handle_t *phBuiltins);

// Frees the scratch memory and the image views that the handle keeps for one list. The builtins in
// that list must have ended, and must not run again. The list itself may be destroyed already.
ze_result_t zerunBuiltinsReleaseList(zerun_builtins_handle_t hBuiltins,
                                     ze_command_list_handle_t hList);

// The same for all lists. Kernels stay built.
ze_result_t zerunBuiltinsReset(zerun_builtins_handle_t hBuiltins);

// As zerunBuiltinsReset, and frees everything. Call it before you destroy the context.
ze_result_t zerunBuiltinsDestroy(zerun_builtins_handle_t hBuiltins);

// Why this thread's last failed call failed. The text is valid until the next failure.
const char *zerunGetLastError(void);

// A line "VARIANT: REASON" for each launch of the builtin that this thread appended last. The text
// is valid until its next append.
const char *zerunGetLastChoices(void);

// Descriptors never change. They grow by structures that are chained to `pNext`, in any order.
typedef enum {
    ZERUN_STRUCTURE_TYPE_BOX_COPY_DESC = 0x7a720001,
    ZERUN_STRUCTURE_TYPE_IMAGE_COPY_DESC = 0x7a720002,
    ZERUN_STRUCTURE_TYPE_SEQUENCE_DESC = 0x7a720003,
    ZERUN_STRUCTURE_TYPE_TASKS_DESC = 0x7a720004,
    ZERUN_STRUCTURE_TYPE_REMAP_DESC = 0x7a720005,
    ZERUN_STRUCTURE_TYPE_EXCLUDE_EDGES_DESC = 0x7a720006,
    ZERUN_STRUCTURE_TYPE_VOLUME_DESC = 0x7a720007,
    ZERUN_STRUCTURE_TYPE_SOURCE_DESC = 0x7a720008,
    ZERUN_STRUCTURE_TYPE_FRAME_DESC = 0x7a720009,
    ZERUN_STRUCTURE_TYPE_COMPOSITE_DESC = 0x7a72000a,
    ZERUN_STRUCTURE_TYPE_SCRATCH_DESC = 0x7a72000b,
    ZERUN_STRUCTURE_TYPE_IMAGE_TO_IMAGE_DESC = 0x7a72000c,
    ZERUN_STRUCTURE_TYPE_SOURCE_OPTIONS_DESC = 0x7a72000d,
    ZERUN_STRUCTURE_TYPE_FRAME_OPTIONS_DESC = 0x7a72000e,
    ZERUN_STRUCTURE_TYPE_VOLUME_OPTIONS_DESC = 0x7a72000f,
    ZERUN_STRUCTURE_TYPE_LABEL_COMPONENTS_DESC = 0x7a720010,
} zerun_structure_type_t;

typedef enum {
    ZERUN_TYPE_U8 = 1,
    ZERUN_TYPE_I8 = 2,
    ZERUN_TYPE_U16 = 3,
    ZERUN_TYPE_I16 = 4,
    ZERUN_TYPE_U32 = 5,
    ZERUN_TYPE_I32 = 6,
    ZERUN_TYPE_U64 = 7,
    ZERUN_TYPE_I64 = 8,
    ZERUN_TYPE_F32 = 9,
} zerun_type_t;

// This fails to compile under -fshort-enums, which would move the fields of the descriptors.
typedef char zerun_enumerations_are_32_bits[sizeof(zerun_type_t) == 4 ? 1 : -1];

// The first byte of a box, and how many bytes apart its rows and slices start. 0 means tight.
typedef struct {
    const void *ptr;
    size_t rowPitch;
    size_t slicePitch;
} zerun_pitched_t;

// Your own scratch memory, in place of the handle's. Chain it to the first descriptor of a builtin
// that has a zerunGet...ScratchSize function. That function takes the same arguments as the append,
// and gives the least `size`, which may be 0. The memory is the builtin's until that ends.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    void *ptr; // At any alignment, and with any contents.
    size_t size;
} zerun_scratch_desc_t;

// Copies, fills and generators

ze_result_t zerunAppendCopy(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                            void *destination, const void *source, size_t size,
                            ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                            ze_event_handle_t *phWaitEvents);

// `patternSize` is a power of two from 1 to 128, and divides `size`. The pattern is on the host.
ze_result_t zerunAppendFill(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                            void *destination, const void *pattern, size_t patternSize, size_t size,
                            ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                            ze_event_handle_t *phWaitEvents);

typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_pitched_t destination;
    zerun_pitched_t source;
    size_t extent[3]; // Bytes in a row, rows and slices; each at least 1.
} zerun_box_copy_desc_t;

ze_result_t zerunAppendBoxCopy(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                               const zerun_box_copy_desc_t *desc, ze_event_handle_t hSignalEvent,
                               uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents);

// The handle may keep a view of an image that you copy. Before you destroy that image, call
// zerunBuiltinsReleaseList or zerunBuiltinsReset.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    ze_image_handle_t hImage;
    const ze_image_desc_t *pImageDesc; // What the image was created with.
    uint32_t origin[3];                // In texels; 0 on an axis that the image lacks.
    uint32_t extent[3];                // In texels; 1 on an axis that it lacks. Layers count as z.
    zerun_pitched_t buffer;
    // The buffer holds three of the image's four channels of 8 or 16 bits. The fourth becomes 0.
    ze_bool_t threeChannels;
} zerun_image_copy_desc_t;

ze_result_t zerunAppendCopyToImage(zerun_builtins_handle_t hBuiltins,
                                   ze_command_list_handle_t hList,
                                   const zerun_image_copy_desc_t *desc,
                                   ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                   ze_event_handle_t *phWaitEvents);

ze_result_t zerunAppendCopyFromImage(zerun_builtins_handle_t hBuiltins,
                                     ze_command_list_handle_t hList,
                                     const zerun_image_copy_desc_t *desc,
                                     ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                     ze_event_handle_t *phWaitEvents);

// Where a box of texels starts.
typedef struct {
    ze_image_handle_t hImage;
    const ze_image_desc_t *pImageDesc;
    uint32_t origin[3];
} zerun_image_place_t;

// Both images store texels of one size. Within one image, the two boxes must not overlap.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_image_place_t destination;
    zerun_image_place_t source;
    uint32_t extent[3];
} zerun_image_to_image_desc_t;

ze_result_t zerunAppendImageToImage(zerun_builtins_handle_t hBuiltins,
                                    ze_command_list_handle_t hList,
                                    const zerun_image_to_image_desc_t *desc,
                                    ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                    ze_event_handle_t *phWaitEvents);

// output[i] = begin + i, for i up to end - begin.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    void *output;
    zerun_type_t type;
    int64_t begin;
    int64_t end;
} zerun_sequence_desc_t;

ze_result_t zerunAppendSequence(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                                const zerun_sequence_desc_t *desc, ze_event_handle_t hSignalEvent,
                                uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents);

// output[i] = (begin + i) * 256 + level, for i up to end - begin.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    void *output;
    zerun_type_t type; // An integer of 32 or 64 bits.
    int64_t begin;
    int64_t end;
    int32_t level; // 0 to 255.
} zerun_tasks_desc_t;

ze_result_t zerunAppendTasks(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                             const zerun_tasks_desc_t *desc, ze_event_handle_t hSignalEvent,
                             uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents);

// Remap

typedef enum {
    ZERUN_MAP_F32_PAIRS = 0,   // `map` holds x and y.
    ZERUN_MAP_F32_PLANES = 1,  // `map` holds x, and `secondMap` y.
    ZERUN_MAP_I16_PAIRS = 2,   // `map` holds whole pixels, which are sampled as nearest.
    ZERUN_MAP_FIXED_POINT = 3, // As I16_PAIRS, plus u16 in `secondMap`: 32nds, x + 32 * y.
} zerun_map_form_t;

typedef enum {
    ZERUN_INTERPOLATION_LINEAR = 0,
    ZERUN_INTERPOLATION_NEAREST = 1,
    ZERUN_INTERPOLATION_CUBIC = 2,    // Remap only.
    ZERUN_INTERPOLATION_LANCZOS4 = 3, // Remap only.
} zerun_interpolation_t;

typedef enum {
    ZERUN_BORDER_CONSTANT = 0,    // vv|abcd|vv
    ZERUN_BORDER_REPLICATE = 1,   // aa|abcd|dd
    ZERUN_BORDER_REFLECT = 2,     // ba|abcd|dc
    ZERUN_BORDER_WRAP = 3,        // cd|abcd|ab
    ZERUN_BORDER_REFLECT101 = 4,  // cb|abcd|cb
    ZERUN_BORDER_TRANSPARENT = 5, // What the destination held.
} zerun_border_t;

typedef enum {
    ZERUN_PRECISION_DEFAULT = 0, // As OpenCV 5.
    ZERUN_PRECISION_EXACT = 1,
    ZERUN_PRECISION_GRID32 = 2, // Positions snap to 32nds of a pixel, as in OpenCV 4.
} zerun_precision_t;

typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_type_t type; // U8, U16, I16 or F32; with nearest sampling also U32 or I32.
    uint32_t channels; // 1 to 65536, interleaved.
    zerun_pitched_t source;
    size_t sourceSize[2];
    zerun_pitched_t destination;
    size_t size[2]; // Of the destination and the maps, in pixels.
    zerun_map_form_t mapForm;
    zerun_pitched_t map;
    zerun_pitched_t secondMap;
    ze_bool_t relative; // The map holds displacements.
    zerun_interpolation_t interpolation;
    zerun_precision_t precision;
    zerun_border_t border;
    double borderValue[4]; // Channel c takes number c mod 4.
} zerun_remap_desc_t;

ze_result_t zerunAppendRemap(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                             const zerun_remap_desc_t *desc, ze_event_handle_t hSignalEvent,
                             uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents);

ze_result_t zerunGetRemapScratchSize(zerun_builtins_handle_t hBuiltins,
                                     const zerun_remap_desc_t *desc, size_t *pSize);

// Labelling of connected pieces

// Which voxels are neighbours. The numbers are those of scikit-image.
typedef enum {
    ZERUN_CONNECTIVITY_DEFAULT = 0, // CORNERS.
    ZERUN_CONNECTIVITY_FACES = 1,   // 4 in 2D and 6 in 3D.
    ZERUN_CONNECTIVITY_EDGES = 2,   // 8 and 18.
    ZERUN_CONNECTIVITY_CORNERS = 3, // 8 and 26.
} zerun_connectivity_t;

// Neighbours of equal value join, and 0 is the background. The pieces are numbered from 1, in the
// order of their first voxels.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_type_t type; // Of the input: U8, U16, U32 or I32.
    const void *input; // Tight, with x fastest.
    uint32_t *output;
    uint32_t *count;  // Receives the number of pieces.
    size_t extent[3]; // A 2D array has depth 1.
    zerun_connectivity_t connectivity;
    ze_bool_t binary; // Neighbours join even if their values differ.
} zerun_label_components_desc_t;

ze_result_t zerunAppendLabelComponents(zerun_builtins_handle_t hBuiltins,
                                       ze_command_list_handle_t hList,
                                       const zerun_label_components_desc_t *desc,
                                       ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                       ze_event_handle_t *phWaitEvents);

ze_result_t zerunGetLabelComponentsScratchSize(zerun_builtins_handle_t hBuiltins,
                                               const zerun_label_components_desc_t *desc,
                                               size_t *pSize);

// Exclusion of labels on edges

typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_type_t type; // U8, U16, U32 or I32.
    const void *input; // Tight, with x fastest.
    void *output;
    uint32_t *counts;        // Receives how many ids were kept, and how many removed.
    size_t extent[3];        // A 2D array has depth 1.
    ze_bool_t ignoreAxis[3]; // The ends of this axis are not edges.
    ze_bool_t keepIds;       // Otherwise the survivors become 1 to n, in their order.
} zerun_exclude_edges_desc_t;

ze_result_t zerunAppendExcludeEdges(zerun_builtins_handle_t hBuiltins,
                                    ze_command_list_handle_t hList,
                                    const zerun_exclude_edges_desc_t *desc,
                                    ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                    ze_event_handle_t *phWaitEvents);

ze_result_t zerunGetExcludeEdgesScratchSize(zerun_builtins_handle_t hBuiltins,
                                            const zerun_exclude_edges_desc_t *desc, size_t *pSize);

// Raycasting

typedef struct {
    uint32_t origin[3];
    uint32_t extent[3];
} zerun_brick_t;

// Whether a brick is stored with two more cells on each of its six sides.
typedef enum {
    ZERUN_GUARD_NONE = 0,
    ZERUN_GUARD_NEIGHBOURS = 1, // They hold the neighbouring bricks' voxels.
    ZERUN_GUARD_UNUSED = 2,     // They are never read.
} zerun_guard_t;

// One field of a volume, and how it becomes colours.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_pitched_t cells; // Starts with the guard, if any. By default floats, x fastest.
    uint32_t components;   // 1 to 4, interleaved.
    zerun_guard_t guard;
    const char *pChain;     // Such as "mul(0.5) | length". If null, the first component counts.
    double range[2];        // The values of the table's ends. If both are 0, they are measured.
    const float *pTransfer; // Straight RGBA entries on the host. If null, white with rising alpha.
    uint32_t numTransferEntries;
    double weight; // Scales opacity. 0 means 2.
} zerun_source_desc_t;

// Stored axis i, of which 0 is the fastest, runs along the volume's axis along[i].
typedef struct {
    uint32_t along[3]; // If all are 0, (0, 1, 2).
    ze_bool_t reversed[3];
} zerun_axis_order_t;

// Extends zerun_source_desc_t.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_type_t type; // Of the cells: U8, U16, I16, U32, I32 or F32. 0 means F32.
    double scale;      // A component is the stored number * scale + offset. 0 means 1.
    double offset;
    zerun_axis_order_t order;
    ze_bool_t off; // The source is not drawn.
} zerun_source_options_desc_t;

// Fills the `numEntries` RGBA entries of a transfer table, 2 to 65536, by straight lines between
// points. A point is five numbers from 0 to 1: its place in the table, red, green, blue and alpha.
ze_result_t zerunMakeTransfer(uint32_t numPoints, const double *pPoints, uint32_t numEntries,
                              float *pTransfer);

typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    uint32_t extent[3];  // Of the whole volume, in voxels.
    double spacing[3];   // If all are 0, voxels are cubes.
    zerun_brick_t brick; // What the sources hold. If all is 0, the whole volume.
    uint32_t numSources; // 1 to 16.
    const zerun_source_desc_t *pSources;
} zerun_volume_desc_t;

// Extends zerun_volume_desc_t.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    // The way from a voxel to the next along x, y and z, in a right-handed space and any unit. They
    // may be oblique, sheared or mirrored. A `spacing` replaces their lengths. 0 means the axes.
    double directions[3][3];
} zerun_volume_options_desc_t;

// Where the voxels of a scan lie.
typedef struct {
    uint32_t extent[3];
    double origin[3]; // The centre of the first voxel.
    double directions[3][3];
} zerun_grid_t;

// Finds the order in which a source holds a volume's voxels. Fails if they are not the same voxels.
ze_result_t zerunGetAxisOrder(const zerun_grid_t *source, const zerun_grid_t *volume,
                              zerun_axis_order_t *pOrder);

// Where a point lies in the world. In the grid, the volume's corners are 0 and its extent.
ze_result_t zerunGetWorldPoint(const zerun_volume_desc_t *volume, const double inGrid[3],
                               double inWorld[3]);

// In the world, the volume is centred on the origin and its longest side spans -1 to 1.
typedef struct {
    double eye[3]; // If it and the target are both the origin, (0, 0, 4.5).
    double target[3];
    double up[3];        // If all are 0, (0, 1, 0).
    double fovDegrees;   // Vertical. 0 means 45.
    double nearDistance; // 0 means 0.1.
    double farDistance;  // 0 means 100.
    ze_bool_t orthographic;
} zerun_camera_t;

// Writes the 16 numbers of the camera's `pInverseMatrix`, for a frame of this width over height.
ze_result_t zerunGetInverseMatrix(const zerun_camera_t *camera, double aspect,
                                  double *pInverseMatrix);

// The side that the normal points to is kept.
typedef struct {
    double point[3];
    double normal[3];
} zerun_plane_t;

typedef enum {
    ZERUN_MODE_VOLUME = 0,
    ZERUN_MODE_ISO = 1,
    ZERUN_MODE_MAXIMUM = 2, // Maximum-intensity projection. Its pictures cannot be composited.
} zerun_mode_t;

typedef enum {
    ZERUN_PIXELS_RGBA8 = 0,          // Premultiplied.
    ZERUN_PIXELS_RGBA8_STRAIGHT = 1, // As in a PNG file.
    ZERUN_PIXELS_RGBA_F32 = 2,       // Premultiplied, for compositing.
} zerun_pixel_format_t;

typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_pitched_t picture; // Starts at the viewport's first pixel. Row 0 is at the top.
    zerun_pixel_format_t format;
    uint32_t size[2];
    uint32_t viewport[4]; // Left, top, width and height. If all are 0, the whole frame.
    // Give at most one: a camera, or the inverse of projection * view in OpenGL's conventions, as
    // 16 numbers row by row. With neither, the eye is at (0, 0, 4.5) with a view of 45 degrees.
    const zerun_camera_t *pCamera;
    const double *pInverseMatrix;
    zerun_mode_t mode;
    zerun_interpolation_t interpolation;
    double step;            // Between samples, in voxels. 0 means 0.5.
    float background[4];    // Premultiplied RGBA.
    uint32_t numClipPlanes; // At most 16.
    const zerun_plane_t *pClipPlanes;
    ze_bool_t noSpecular;
    ze_bool_t showBricks;
    ze_bool_t noSkipping; // Marches through empty space too. The picture is the same.
} zerun_frame_desc_t;

// Extends zerun_frame_desc_t.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    ze_bool_t lighting; // Lights ZERUN_MODE_VOLUME from the eye.
    uint32_t bricks[3]; // Draws in this many bricks along each axis, and joins them. 0 means 1.
} zerun_frame_options_desc_t;

ze_result_t zerunAppendRaycast(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                               const zerun_volume_desc_t *volume, const zerun_frame_desc_t *frame,
                               ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                               ze_event_handle_t *phWaitEvents);

ze_result_t zerunGetRaycastScratchSize(zerun_builtins_handle_t hBuiltins,
                                       const zerun_volume_desc_t *volume,
                                       const zerun_frame_desc_t *frame, size_t *pSize);

// Writes the least and the greatest finite value of one source's chain over the brick to two floats
// at `result`, or +infinity and -infinity if there is none.
ze_result_t zerunAppendMinMax(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                              const zerun_volume_desc_t *volume, uint32_t sourceIndex,
                              float *result, ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                              ze_event_handle_t *phWaitEvents);

ze_result_t zerunGetMinMaxScratchSize(zerun_builtins_handle_t hBuiltins,
                                      const zerun_volume_desc_t *volume, uint32_t sourceIndex,
                                      float *result, size_t *pSize);

// Copies one source's brick with two cells around it, each the nearest voxel that the source has.
ze_result_t zerunAppendGuardUpdate(zerun_builtins_handle_t hBuiltins,
                                   ze_command_list_handle_t hList,
                                   const zerun_volume_desc_t *volume, uint32_t sourceIndex,
                                   const zerun_pitched_t *snapshot, ze_event_handle_t hSignalEvent,
                                   uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents);

// Joins pictures of bricks, drawn as RGBA_F32 on a background of zeros.
typedef struct {
    zerun_structure_type_t stype;
    const void *pNext;
    zerun_pitched_t picture;
    zerun_pixel_format_t format;
    uint32_t size[2];
    float background[4];
    uint32_t numLayers;
    const zerun_pitched_t *pLayers; // Front to back.
} zerun_composite_desc_t;

ze_result_t zerunAppendComposite(zerun_builtins_handle_t hBuiltins, ze_command_list_handle_t hList,
                                 const zerun_composite_desc_t *desc, ze_event_handle_t hSignalEvent,
                                 uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents);

ze_result_t zerunGetCompositeScratchSize(zerun_builtins_handle_t hBuiltins,
                                         const zerun_composite_desc_t *desc, size_t *pSize);

// Cuts the volume into parts[0] * parts[1] * parts[2] bricks, x fastest. It reads no source.
ze_result_t zerunSplitVolume(const zerun_volume_desc_t *volume, const uint32_t parts[3],
                             zerun_brick_t *pBricks);

// Writes the indices of bricks that form a grid to `pOrder`, front to back. It reads neither the
// volume's sources nor the frame's picture.
ze_result_t zerunSortBricks(const zerun_volume_desc_t *volume, const zerun_frame_desc_t *frame,
                            uint32_t numBricks, const zerun_brick_t *pBricks, uint32_t *pOrder);

#ifdef __cplusplus
}
#endif

#endif
