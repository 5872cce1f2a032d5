#include "compiler/tensor/context.h"

#include <stdio.h>

#include "base/memory.h"
#include "kernels/cpu/device.h"
#include "kernels/cuda/device.h"

Context *context_new(void) {
    Context *context = NEW(Context);
    context_reset(context, NULL, NULL);
    return context;
}

void context_reset(Context *context, Log *log, Timers *timers) {
    context->log = log;
    context->timers = timers;
    context->verify_graphs = false;
    context_seed(context, 0);
    map_free(&context->disabled);
    map_free(&context->used_operations);
}

void context_shed_kernels(Context *context) {
    Device *cpu = context->devices[DEVICE_CPU];
    if (cpu && cpu->loaded_files > MOST_KEPT_FILES) {
        cpu->methods->close(cpu);
        context->devices[DEVICE_CPU] = cpu_device_open(context->host);
    }
}

void context_free(Context *context) {
    if (!context) {
        return;
    }
    context_reset(context, NULL, NULL);
    for (DeviceKind kind = 0; kind < DEVICE_COUNT; kind++) {
        if (context->devices[kind]) {
            context->devices[kind]->methods->close(context->devices[kind]);
        }
    }
    free(context);
}

static Device *open_device(const Context *context, DeviceKind kind, Error *error) {
    if (kind == DEVICE_CPU) {
        return cpu_device_open(context->host);
    }
    return context->borrow_cuda ? context->borrow_cuda(context->lender, error)
                                : cuda_device_open(context->host, error);
}

Device *context_device(Context *context, DeviceKind kind, Error *error) {
    if (!context->devices[kind]) {
        context->devices[kind] = open_device(context, kind, error);
    }
    return context->devices[kind];
}

void context_seed(Context *context, uint64_t seed) {
    context->random_key = primitive_random_bits(seed, 0);
}

bool context_disables(const Context *context, const char *pass, const char *operation) {
    if (!context->disabled.entries.count) {
        return false;
    }
    char key[128];
    snprintf(key, sizeof key, "%s:%s", pass, operation);
    return map_get_string(&context->disabled, key) != NULL;
}
