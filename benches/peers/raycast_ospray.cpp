// OSPRay draws a cubic volume with two samples to a voxel, no lights, and zerun's default camera.
//
//     RENDERER SIDE WIDTH HEIGHT LOW
//
// The table spans the values LOW to 1, and its alpha is the opacity of one voxel.

#include "peer.hpp"

#include <array>
#include <cstdint>
#include <ospray/ospray_util.h>

using Entry = std::array<float, 4>;

static void start_device() {
    CHECK(ospLoadModule("cpu"));
    OSPDevice device = ospNewDevice("cpu");
    int threads = std::atoi(std::getenv("PEER_THREADS"));
    ospDeviceSetParam(device, "numThreads", OSP_INT, &threads);
    ospDeviceCommit(device);
    ospSetCurrentDevice(device);
}

static OSPTransferFunction make_transfer(const std::vector<Entry> &table, float low) {
    OSPTransferFunction transfer = ospNewTransferFunction("piecewiseLinear");
    auto column = [&](int first, OSPDataType type) {
        OSPData copy = ospNewData(type, table.size());
        ospCopyData(ospNewSharedData(&table[0][first], type, table.size(), sizeof(Entry)), copy);
        return copy;
    };
    ospSetObject(transfer, "color", column(0, OSP_VEC3F));
    ospSetObject(transfer, "opacity", column(3, OSP_FLOAT));
    ospSetBox1f(transfer, "value", low, 1.0f);
    ospCommit(transfer);
    return transfer;
}

// A voxel is one unit wide, and the volume is centred on the origin.
static OSPWorld make_world(const float *voxels, int side, OSPTransferFunction transfer) {
    OSPVolume volume = ospNewVolume("structuredRegular");
    ospSetObject(volume, "data", ospNewSharedData3D(voxels, OSP_FLOAT, side, side, side));
    float first_centre = 0.5f - side / 2.0f;
    ospSetVec3f(volume, "gridOrigin", first_centre, first_centre, first_centre);
    ospCommit(volume);

    OSPVolumetricModel model = ospNewVolumetricModel(volume);
    ospSetObject(model, "transferFunction", transfer);
    ospCommit(model);
    OSPGroup group = ospNewGroup();
    ospSetObjectAsData(group, "volume", OSP_VOLUMETRIC_MODEL, model);
    ospCommit(group);
    OSPInstance instance = ospNewInstance(group);
    ospCommit(instance);
    OSPWorld world = ospNewWorld();
    ospSetObjectAsData(world, "instance", OSP_INSTANCE, instance);
    ospCommit(world);
    return world;
}

static OSPCamera make_camera(int side, float aspect) {
    OSPCamera camera = ospNewCamera("perspective");
    ospSetVec3f(camera, "position", 0.0f, 0.0f, 4.5f * side / 2);
    ospSetVec3f(camera, "direction", 0.0f, 0.0f, -1.0f);
    ospSetVec3f(camera, "up", 0.0f, 1.0f, 0.0f);
    ospSetFloat(camera, "fovy", 45.0f);
    ospSetFloat(camera, "aspect", aspect);
    // Puts row 0 at the top.
    ospSetVec2f(camera, "imageStart", 0.0f, 1.0f);
    ospSetVec2f(camera, "imageEnd", 1.0f, 0.0f);
    ospCommit(camera);
    return camera;
}

int main(int count, char **arguments) {
    CHECK(count != 6);
    int side = std::atoi(arguments[2]);
    int width = std::atoi(arguments[3]), height = std::atoi(arguments[4]);
    std::vector<float> voxels = load<float>("volume");

    start_device();
    OSPTransferFunction transfer = make_transfer(load<Entry>("table"), std::atof(arguments[5]));
    OSPWorld world = make_world(voxels.data(), side, transfer);
    OSPCamera camera = make_camera(side, float(width) / height);
    OSPRenderer renderer = ospNewRenderer(arguments[1]);
    ospSetFloat(renderer, "volumeSamplingRate", 2.0f);
    // Rays go through the centres of pixels, as zerun's do.
    ospSetUInt(renderer, "pixelFilter", OSP_PIXELFILTER_POINT);
    ospCommit(renderer);
    OSPFrameBuffer frame = ospNewFrameBuffer(width, height, OSP_FB_RGBA8, OSP_FB_COLOR);

    auto draw = [&] { ospRenderFrameBlocking(frame, renderer, camera, world); };
    double seconds = best_seconds(draw, [] {});
    auto pixels = static_cast<const uint32_t *>(ospMapFrameBuffer(frame, OSP_FB_COLOR));
    report("OSPRay", seconds, std::vector<uint32_t>(pixels, pixels + width * height));
    ospUnmapFrameBuffer(pixels, frame);
}
