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

CASE(a_module_program_resolves_imports) {
    const uint8_t* inputs[] = {importer_start, exporter_start};
    const size_t sizes[] = {importer_end - importer_start, exporter_end - exporter_start};
    ze_module_program_exp_desc_t program = {
        .stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
        .count = LENGTH(inputs),
        .inputSizes = sizes,
        .pInputModules = inputs,
    };
    ze_module_desc_t desc = module_desc(NULL);
    desc.pNext = &program;
    ze_module_handle_t module;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    check_triple(module);
}

CASE(a_module_with_imports_waits_to_be_linked) {
    if (!is_the_only_driver() && !zeDriverGetLastErrorDescription) {
        printf("skipped: beside another driver, an old loader does not pass links on\n");
        return;
    }
    ze_module_desc_t importer = desc_of(importer_start, importer_end);
    ze_module_desc_t exporter = desc_of(exporter_start, exporter_end);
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
    OK(zeModuleDestroy(modules[1]));
    check_triple(modules[0]);
}
