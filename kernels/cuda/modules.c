#include "kernels/cuda/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "kernels/cuda/emit/emit.h"

#define ALSO_VARIABLE "FUSEC_CUDA_ALSO_COMPILE"
#define REPORT_VARIABLE "FUSEC_CUDA_REPORT"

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

/* One write, since several processes may share the file. */
static bool append_report(const char *path, const Text *report, Error *error) {
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    size_t length = strlen(text_string(report));
    bool ok = (file >= 0 && file_write_all(file, report->bytes, length)) ||
              error_raise(error, "OSError", "cannot write " REPORT_VARIABLE "=%s: %s", path,
                          strerror(errno));
    if (file >= 0) {
        close(file);
    }
    return ok;
}

static bool compile_for(Modules *modules, const char *source, int architecture, Error *error) {
    CudaApi *api = &modules->real_nvrtc;
    const char *path = getenv(REPORT_VARIABLE);
    bool reports = path && *path;
    Text image = {0};
    Text report = {0};
    bool ok = (api->nvrtcVersion || api_load_nvrtc(api, CUDA_NEWEST_MAJOR, error)) &&
              nvrtc_compile(api, &modules->cache, source, (NvrtcTarget){architecture, false},
                            &image, reports ? &report : NULL, error) &&
              (!reports || append_report(path, &report, error));
    text_free(&report);
    text_free(&image);
    return ok;
}

static bool also_compile(Modules *modules, const char *source, Error *error) {
    const char *setting = getenv(ALSO_VARIABLE);
    bool ok = true;
    for (const char *rest = setting; ok && rest && *rest;) {
        char *end = NULL;
        long architecture = strtol(rest, &end, 10);
        if (architecture <= 0 || architecture >= 1000 || (*end && *end != ',')) {
            return error_raise(error, "RuntimeError",
                               ALSO_VARIABLE " is '%s', but must be a list such as 80,90", setting);
        }
        ok = compile_for(modules, source, (int)architecture, error);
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
