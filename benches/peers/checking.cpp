// Runs a kernel of checking.cl: FILE NAME SIZE DIMENSIONS. With -DOPENCL the file is its source, and else
// SPIR-V for Level Zero.

#ifdef OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#else
#include <level_zero/ze_api.h>
#endif

#include "peer.hpp"

struct Job {
    std::string code;
    const char *name;
    int n;
    size_t size[2], group[2];
    std::vector<float> data;
};

#ifdef OPENCL
static double run(Job &job) {
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, nullptr));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    const char *source = job.code.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    CHECK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, job.name, nullptr);
    size_t bytes = job.data.size() * sizeof(float);
    cl_mem buffer;
    for (int index = 0; index < 3; index++) {
        buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, job.data.data(), nullptr);
        CHECK(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
    }
    CHECK(clSetKernelArg(kernel, 3, sizeof job.n, &job.n));
    double seconds = best_seconds(
        [&] { CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, 0, job.size, job.group, 0, 0, 0)); },
        [&] { CHECK(clFinish(queue)); });
    CHECK(clEnqueueReadBuffer(queue, buffer, true, 0, bytes, job.data.data(), 0, 0, 0));
    return seconds;
}
#else
static double run(Job &job) {
    uint32_t one = 1;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_context_handle_t context;
    ze_command_list_handle_t list;
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
    ze_context_desc_t context_desc = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_command_queue_desc_t queue_desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    queue_desc.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    ze_module_desc_t module_desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV,
                                    job.code.size(), (const uint8_t *)job.code.data()};
    ze_kernel_desc_t kernel_desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, job.name};
    ze_device_mem_alloc_desc_t memory_desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    CHECK(zeInit(0) || zeDriverGet(&one, &driver) || zeDeviceGet(driver, &one, &device));
    CHECK(zeContextCreate(driver, &context_desc, &context));
    CHECK(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
    CHECK(zeModuleCreate(context, device, &module_desc, &module, nullptr));
    CHECK(zeKernelCreate(module, &kernel_desc, &kernel));
    CHECK(zeKernelSetGroupSize(kernel, job.group[0], job.group[1], 1));
    size_t bytes = job.data.size() * sizeof(float);
    void *buffer;
    for (int index = 0; index < 3; index++) {
        CHECK(zeMemAllocDevice(context, &memory_desc, bytes, 0, device, &buffer));
        CHECK(zeCommandListAppendMemoryCopy(list, buffer, job.data.data(), bytes, 0, 0, 0));
        CHECK(zeKernelSetArgumentValue(kernel, index, sizeof buffer, &buffer));
    }
    CHECK(zeKernelSetArgumentValue(kernel, 3, sizeof job.n, &job.n));
    ze_group_count_t groups = {uint32_t(job.size[0] / job.group[0]), uint32_t(job.size[1] / job.group[1]), 1};
    double seconds = best_seconds(
        [&] { CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, 0, 0, 0)); }, [] {});
    CHECK(zeCommandListAppendMemoryCopy(list, job.data.data(), buffer, bytes, 0, 0, 0));
    return seconds;
}
#endif

int main(int, char **arguments) {
    std::ifstream file(arguments[1], std::ios::binary);
    Job job{{std::istreambuf_iterator<char>(file), {}}, arguments[2], std::atoi(arguments[3])};
    bool is_square = std::atoi(arguments[4]) == 2;
    job.size[0] = job.n, job.size[1] = is_square ? job.n : 1;
    job.group[0] = is_square ? 16 : 256, job.group[1] = is_square ? 16 : 1;
    job.data.resize(4 * job.size[0] * job.size[1]);
    for (size_t i = 0; i < job.data.size(); i++)
        job.data[i] = i * 2654435761u % 13;
    double seconds = run(job);
    report(job.name, seconds, job.data);
}
