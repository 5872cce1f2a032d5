/* The settings of the running program. A graph cannot hold a change to one. */
#include <inttypes.h>

#include "compiler/functions/operands.h"
#include "compiler/functions/sections.h"

/* Returns NULL after an error. */
static Device *open_device(Request *request, DeviceKind kind) {
    Error error;
    Device *device = context_device(request->builder->context, kind, &error);
    if (!device) {
        builder_fail_with(request->builder, &error);
    }
    return device;
}

static Argument set_num_threads(Request *request) {
    int64_t count = scalar_at(request, 0).value.integer;
    if (breaks_graph(request, "torch.set_num_threads()")) {
        return argument_none();
    }
    if (count <= 0 || count > INT32_MAX) {
        REFUSE(request, "set_num_threads expects a positive integer, but got %" PRId64, count);
        return argument_none();
    }
    Device *cpu = open_device(request, DEVICE_CPU);
    if (cpu) {
        cpu->thread_count = (int)count;
    }
    return argument_none();
}

static Argument set_default_device(Request *request) {
    if (!breaks_graph(request, "torch.set_default_device()")) {
        request->builder->default_device = device_at(request, 0, DEVICE_CPU);
    }
    return argument_none();
}

static Argument cuda_is_available(Request *request) {
    Error why_not;
    Device *device = context_device(request->builder->context, DEVICE_CUDA, &why_not);
    return argument_scalar(scalar_bool(device != NULL));
}

static Argument cuda_synchronize(Request *request) {
    if (breaks_graph(request, "torch.cuda.synchronize()")) {
        return argument_none();
    }
    Error error;
    Device *device = open_device(request, DEVICE_CUDA);
    if (device && !device->methods->synchronize(device, &error)) {
        builder_fail_with(request->builder, &error);
    }
    return argument_none();
}

static const Definition definitions[] = {
    {"set_num_threads", TORCH, "int count", .value = set_num_threads},
    {"set_default_device", TORCH, "device? device", .value = set_default_device},
    {"cuda.is_available", TORCH, "", .value = cuda_is_available},
    {"cuda.synchronize", TORCH, "device? device=None", .value = cuda_synchronize},
};

const Section setting_section = SECTION("Settings", definitions);
