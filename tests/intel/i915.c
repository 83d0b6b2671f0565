// Preloaded, this answers the calls that Intel's driver makes to Linux's i915, and runs nothing.
//
// MOCK_PCI_ID is the part's PCI device id, and MOCK_DISCRETE=1 gives it memory of its own.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <libdrm/i915_drm.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MEMORY_BYTES (16ul << 30)
#define MOST_OBJECTS (1 << 20)

// A sparse file holds every buffer object, each at an offset of its own.
static int device = -1;
static _Atomic unsigned long file_end = 1 << 16;
static unsigned long offsets[MOST_OBJECTS];
static _Atomic unsigned last_id;

// The machine's own GPUs are never opened: the mock takes their place.
static int open_file(const char* path, int flags, int mode) {
    if (strcmp(path, "/dev/dri/renderD128") == 0 || strstr(path, "/dev/dri/by-path/") == path) {
        if (device < 0) {
            device = memfd_create("mock-gpu", MFD_CLOEXEC);
        }
        return ftruncate(device, 1ul << 44) == 0 ? device : -1;
    }
    if (strstr(path, "/dev/dri/") == path) {
        errno = ENOENT;
        return -1;
    }
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int open(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    return open_file(path, flags, mode);
}

int __open_2(const char* path, int flags) {
    return open_file(path, flags, 0);
}

int open64(const char*, int, ...) __attribute__((alias("open")));
int __open64_2(const char*, int) __attribute__((alias("__open_2")));

// Each of these describes something in zeroed memory, and gives the description's size.

static int topology(struct drm_i915_query_topology_info* info) {
    enum { SUBSLICES = 8, EU_MASK_BYTES = 2 };
    *info = (struct drm_i915_query_topology_info){
        .max_slices = 1,
        .max_subslices = SUBSLICES,
        .max_eus_per_subslice = 8 * EU_MASK_BYTES,
        .subslice_offset = 1,
        .subslice_stride = 1,
        .eu_offset = 2,
        .eu_stride = EU_MASK_BYTES,
    };
    info->data[0] = 1;
    memset(info->data + 1, 0xff, 1 + SUBSLICES * EU_MASK_BYTES);
    return sizeof *info + 2 + SUBSLICES * EU_MASK_BYTES;
}

static int engines(struct drm_i915_query_engine_info* info) {
    const int classes[] = {I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY,
                           I915_ENGINE_CLASS_COMPUTE};
    info->num_engines = sizeof classes / sizeof *classes;
    for (unsigned i = 0; i < info->num_engines; i++) {
        info->engines[i].engine.engine_class = classes[i];
    }
    return sizeof *info + info->num_engines * sizeof *info->engines;
}

static int memory_regions(struct drm_i915_query_memory_regions* info) {
    const int classes[] = {I915_MEMORY_CLASS_SYSTEM, I915_MEMORY_CLASS_DEVICE};
    info->num_regions = atoi(getenv("MOCK_DISCRETE")) ? 2 : 1;
    for (unsigned i = 0; i < info->num_regions; i++) {
        info->regions[i] = (struct drm_i915_memory_region_info){
            .region.memory_class = classes[i],
            .probed_size = MEMORY_BYTES,
            .unallocated_size = MEMORY_BYTES,
            .probed_cpu_visible_size = MEMORY_BYTES,
        };
    }
    return sizeof *info + info->num_regions * sizeof *info->regions;
}

// An item of length 0 asks for the size alone.
static void answer_query(struct drm_i915_query_item* item) {
    void* answer = calloc(1, 4096);
    int bytes = item->query_id == DRM_I915_QUERY_TOPOLOGY_INFO    ? topology(answer)
                : item->query_id == DRM_I915_QUERY_ENGINE_INFO    ? engines(answer)
                : item->query_id == DRM_I915_QUERY_MEMORY_REGIONS ? memory_regions(answer)
                                                                  : -EINVAL;
    if (bytes > 0 && item->length > 0) {
        memcpy((void*)item->data_ptr, answer, bytes);
    }
    item->length = bytes;
    free(answer);
}

static int parameter(int name) {
    switch (name) {
    case I915_PARAM_CHIPSET_ID:
        return strtol(getenv("MOCK_PCI_ID"), NULL, 16);
    case I915_PARAM_REVISION:
        return 8;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
        return 19200000;
    case I915_PARAM_HAS_POOLED_EU:
    case I915_PARAM_MIN_EU_IN_POOL:
        return false;
    default:
        return true;
    }
}

static void create_object(struct drm_i915_gem_create* object) {
    object->handle = ++last_id;
    offsets[object->handle % MOST_OBJECTS] =
        atomic_fetch_add(&file_end, (object->size + 0xffff) & ~0xfffful);
}

// Any other request succeeds and does nothing, the submission of work among them.
static void answer(unsigned request, void* argument) {
    static _Atomic unsigned long ticks;
    struct drm_i915_getparam* asked = argument;
    struct drm_i915_query* query = argument;
    struct drm_i915_gem_context_param* setting = argument;
    struct drm_i915_gem_mmap_offset* mapping = argument;
    switch (request) {
    case DRM_IOCTL_VERSION:
        strcpy(((struct drm_version*)argument)->name, "i915");
        break;
    case DRM_IOCTL_I915_GETPARAM:
        *asked->value = parameter(asked->param);
        break;
    case DRM_IOCTL_I915_QUERY:
        for (unsigned i = 0; i < query->num_items; i++) {
            answer_query((struct drm_i915_query_item*)query->items_ptr + i);
        }
        break;
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM:
        setting->value = setting->param == I915_CONTEXT_PARAM_GTT_SIZE ? 1ul << 48 : 1;
        break;
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE:
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT:
        ((struct drm_i915_gem_context_create*)argument)->ctx_id = ++last_id;
        break;
    case DRM_IOCTL_I915_GEM_VM_CREATE:
        ((struct drm_i915_gem_vm_control*)argument)->vm_id = ++last_id;
        break;
    case DRM_IOCTL_I915_GEM_USERPTR:
        ((struct drm_i915_gem_userptr*)argument)->handle = ++last_id;
        break;
    case DRM_IOCTL_I915_GEM_CREATE:
    case DRM_IOCTL_I915_GEM_CREATE_EXT:
        create_object(argument);
        break;
    case DRM_IOCTL_I915_GEM_MMAP_OFFSET:
        mapping->offset = offsets[mapping->handle % MOST_OBJECTS];
        break;
    case DRM_IOCTL_I915_REG_READ:
        ((struct drm_i915_reg_read*)argument)->val = ticks += 1000;
        break;
    }
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    if (file < 0 || file != device) {
        return syscall(SYS_ioctl, file, request, argument);
    }
    answer(request, argument);
    return 0;
}
