#include "kernels/cuda/modules.h"

#include "kernels/cuda/emit/emit.h"

#define ALSO_VARIABLE "FUSEC_CUDA_ALSO_COMPILE"

/* Machine code runs under any driver of its toolkit's major version, or a later one. A newer NVRTC
 * may have dropped the card, so it takes the newest that has not. */
static bool find_target(Modules *modules, Error *error) {
    Gpu *gpu = modules->gpu;
    if (modules->target.architecture) {
        return true;
    }
    if (!gpu->is_emulated && !api_load_nvrtc(&gpu->api, gpu->driver_major, error)) {
        return false;
    }
    while (!nvrtc_choose_target(&gpu->api, gpu->architecture, &modules->target, error)) {
        int version[2] = {0};
        gpu->api.nvrtcVersion(&version[0], &version[1]);
        if (!api_load_nvrtc(&gpu->api, version[0] - 1, &(Error){0})) {
            return false;
        }
    }
    return true;
}

static bool also_compile(Modules *modules, const char *source, Error *error) {
    CudaApi *api = &modules->real_nvrtc;
    const char *setting = getenv(ALSO_VARIABLE);
    bool ok = true;
    for (const char *rest = setting; ok && rest && *rest;) {
        char *end = NULL;
        long architecture = strtol(rest, &end, 10);
        if (architecture <= 0 || architecture >= 1000 || (*end && *end != ',')) {
            return error_raise(error, "RuntimeError",
                               ALSO_VARIABLE " is '%s', but must be a list such as 80,90", setting);
        }
        Text image = {0};
        ok = (api->nvrtcVersion || api_load_nvrtc(api, CUDA_NEWEST_MAJOR, error)) &&
             nvrtc_compile(api, &modules->cache, source, (NvrtcTarget){(int)architecture, false},
                           &image, NULL, error);
        text_free(&image);
        rest = end + (*end == ',');
    }
    return ok;
}

CUmodule modules_load(Modules *modules, const char *source, Error *error) {
    Gpu *gpu = modules->gpu;
    Text whole = {0};
    text_format(&whole, "%s\n%s", emit_prelude(), source);
    Text image = {0};
    CUmodule module = NULL;
    bool ok = find_target(modules, error) && also_compile(modules, whole.bytes, error) &&
              nvrtc_compile(&gpu->api, &modules->cache, whole.bytes, modules->target, &image, NULL,
                            error) &&
              GPU_CALL(gpu, error, cuModuleLoadData, &module, image.bytes);
    text_free(&image);
    text_free(&whole);
    if (!ok) {
        return NULL;
    }
    ARRAY_PUSH(&modules->loaded, module);
    return module;
}

void modules_free(Modules *modules) {
    FOR_EACH(module, &modules->loaded) {
        modules->gpu->api.cuModuleUnload(*module);
    }
    ARRAY_FREE(&modules->loaded);
    cache_close(&modules->cache);
}
