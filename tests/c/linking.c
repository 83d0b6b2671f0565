// Programs of several modules.
#include "client.h"

EMBED(importer);
EMBED(exporter);

static ze_module_desc_t desc_of(const uint8_t* start, const uint8_t* end) {
    ze_module_desc_t desc = module_desc(NULL);
    desc.pInputModule = start;
    desc.inputSize = end - start;
    return desc;
}

// Checks and destroys a module.
static void check_triple(ze_module_handle_t module) {
    uint32_t* value = host_memory(sizeof *value);
    *value = 14;
    ze_kernel_handle_t kernel = new_kernel(module, "triple_in_place", 1);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof value, &value));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, 1);
    finish(list);
    EQUAL(*value, 42);
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    release(value);
}

// Checks the constant 0 that each part of a module sees.
static void check_constants(ze_module_handle_t module, uint32_t importers, uint32_t exporters) {
    uint32_t* values = host_memory(2 * sizeof *values);
    ze_kernel_handle_t kernel = new_kernel(module, "both_constants", 1);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, 1);
    finish(list);
    EQUAL(values[0], importers);
    EQUAL(values[1], exporters);
    OK(zeKernelDestroy(kernel));
    release(values);
}

static void check_shared_variable(ze_module_handle_t importer, ze_module_handle_t exporter) {
    uint32_t* value = host_memory(sizeof *value);
    ze_kernel_handle_t first = new_kernel(exporter, "count_up", 1);
    ze_kernel_handle_t second = new_kernel(importer, "count_up_and_read", 1);
    OK(zeKernelSetArgumentValue(second, 0, sizeof value, &value));
    ze_command_list_handle_t list = new_list();
    launch(list, first, 1);
    barrier(list);
    launch(list, second, 1);
    finish(list);
    EQUAL(*value, 42);
    OK(zeKernelDestroy(first));
    OK(zeKernelDestroy(second));
    release(value);
}

static const uint32_t constant_id = 0, importers_value = 111, exporters_value = 222;
static const void* constant_values[] = {&importers_value, &exporters_value};
static const ze_module_constants_t importers_constants = {1, &constant_id, &constant_values[0]};
static const ze_module_constants_t exporters_constants = {1, &constant_id, &constant_values[1]};

static ze_module_handle_t new_program(const ze_module_constants_t** constants) {
    const uint8_t* inputs[] = {importer_start, exporter_start};
    const size_t sizes[] = {importer_end - importer_start, exporter_end - exporter_start};
    ze_module_program_exp_desc_t program = {
        .stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
        .count = LENGTH(inputs),
        .inputSizes = sizes,
        .pInputModules = inputs,
        .pConstants = constants,
    };
    ze_module_desc_t desc = module_desc(NULL);
    desc.pNext = &program;
    ze_module_handle_t module;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    return module;
}

CASE(a_module_program_resolves_imports) {
    check_triple(new_program(NULL));
}

CASE(each_module_of_a_program_has_its_own_constants) {
    const ze_module_constants_t* constants[] = {&importers_constants, NULL};
    ze_module_handle_t module = new_program(constants);
    check_constants(module, 111, 2);
    OK(zeModuleDestroy(module));

    constants[1] = &exporters_constants;
    module = new_program(constants);
    check_constants(module, 111, 222);

    size_t size;
    OK(zeModuleGetNativeBinary(module, &size, NULL));
    uint8_t* native = malloc(size);
    OK(zeModuleGetNativeBinary(module, &size, native));
    OK(zeModuleDestroy(module));
    ze_module_desc_t desc = desc_of(native, native + size);
    desc.format = ZE_MODULE_FORMAT_NATIVE;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    check_constants(module, 111, 222);
    OK(zeModuleDestroy(module));

    // Version 1 of the format had one set of constants for all modules.
    native[7] = 1;
    REFUSED(zeModuleCreate(context, device, &desc, &module, NULL), INVALID_NATIVE_BINARY);
    free(native);
}

CASE(a_module_with_imports_waits_to_be_linked) {
    if (!is_the_only_driver() && !zeDriverGetLastErrorDescription) {
        printf("skipped: beside another driver, an old loader does not pass links on\n");
        return;
    }
    ze_module_desc_t importer = desc_of(importer_start, importer_end);
    ze_module_desc_t exporter = desc_of(exporter_start, exporter_end);
    importer.pConstants = &importers_constants;
    exporter.pConstants = &exporters_constants;
    ze_module_handle_t modules[2];
    OK(zeModuleCreate(context, device, &importer, &modules[0], NULL));
    OK(zeModuleCreate(context, device, &exporter, &modules[1], NULL));
    ze_module_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
    OK(zeModuleGetProperties(modules[0], &properties));
    EQUAL(properties.flags, ZE_MODULE_PROPERTY_FLAG_IMPORTS);

    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "triple_in_place"};
    ze_kernel_handle_t kernel;
    REFUSED(zeKernelCreate(modules[0], &desc, &kernel), INVALID_MODULE_UNLINKED);
    REFUSED(zeModuleDynamicLink(1, modules, NULL), MODULE_LINK_FAILURE);
    OK(zeModuleDynamicLink(2, modules, NULL));
    check_shared_variable(modules[0], modules[1]);
    OK(zeModuleDestroy(modules[1]));
    check_constants(modules[0], 111, 222);
    check_triple(modules[0]);
}
