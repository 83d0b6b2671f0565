// An empty launch and wait on the first OpenCL CPU device.

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include "peer.hpp"

int main() {
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    char name[256];
    setenv("DPCPP_CPU_NUM_CUS", std::getenv("PEER_THREADS"), 1);
    CHECK(clGetPlatformIDs(1, &platform, nullptr));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
    CHECK(error);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, &error);
    CHECK(error);
    const char *source = "kernel void empty(void) {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &error);
    CHECK(error);
    CHECK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "empty", &error);
    CHECK(error);

    const size_t one = 1;
    auto launch_and_wait = [&] {
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr));
        CHECK(clFinish(queue));
    };
    report(name, best_seconds(launch_and_wait, [] {}));
}
