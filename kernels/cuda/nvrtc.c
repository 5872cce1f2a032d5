#include "kernels/cuda/nvrtc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define NVRTC_CALL(api, error, function, ...)                                                      \
    check((api), (api)->function(__VA_ARGS__), #function, (error))

typedef nvrtcResult (*GetSize)(nvrtcProgram, size_t *);
typedef nvrtcResult (*GetBytes)(nvrtcProgram, char *);

static bool check(const CudaApi *api, nvrtcResult result, const char *call, Error *error) {
    return result == NVRTC_SUCCESS || error_raise(error, "RuntimeError", "%s failed: %s", call,
                                                  api->nvrtcGetErrorString(result));
}

bool nvrtc_choose_target(const CudaApi *api, int architecture, NvrtcTarget *target, Error *error) {
    int count = 0;
    if (!NVRTC_CALL(api, error, nvrtcGetNumSupportedArchs, &count)) {
        return false;
    }
    int *known = NEW_ARRAY(int, count);
    bool ok = NVRTC_CALL(api, error, nvrtcGetSupportedArchs, known);
    int best = 0;
    for (int i = 0; i < count; i++) {
        best = known[i] <= architecture && known[i] > best ? known[i] : best;
    }
    free(known);
    *target = (NvrtcTarget){best, best != architecture};
    return ok && (best || error_raise(error, "RuntimeError",
                                      "this NVRTC no longer compiles for compute capability %d.%d; "
                                      "set CUDA_HOME to an older toolkit",
                                      architecture / 10, architecture % 10));
}

static bool fetch(const CudaApi *api, nvrtcProgram program, GetSize get_size, GetBytes get_bytes,
                  Text *out, Error *error) {
    size_t size = 0;
    if (!check(api, get_size(program, &size), "reading NVRTC's output", error)) {
        return false;
    }
    char *bytes = NEW_ARRAY(char, size + 1);
    bool ok = check(api, get_bytes(program, bytes), "reading NVRTC's output", error);
    text_append_bytes(out, bytes, size);
    free(bytes);
    return ok;
}

static bool compile(const CudaApi *api, nvrtcProgram program, const char *const *options,
                    int option_count, Text *log, Error *error) {
    nvrtcResult result = api->nvrtcCompileProgram(program, option_count, options);
    return fetch(api, program, api->nvrtcGetProgramLogSize, api->nvrtcGetProgramLog, log, error) &&
           (result == NVRTC_SUCCESS ||
            error_raise(error, "RuntimeError", "NVRTC failed with %s (%s):\n%s", options[0],
                        api->nvrtcGetErrorString(result), text_string(log)));
}

static bool compile_or_load(const CudaApi *api, const Cache *cache, const char *source,
                            NvrtcTarget target, Text *image, Text *report, Error *error) {
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d",
             target.is_virtual ? "compute" : "sm", target.architecture);
    /* Unused values are left to the compiler, and warnings of them would crowd out an error. */
    const char *options[] = {architecture, "--fmad=false", "--diag-suppress=177,550",
                             "--ptxas-options=-v"};
    int option_count = (int)COUNT(options);
    int version[2] = {0};
    if (!NVRTC_CALL(api, error, nvrtcVersion, &version[0], &version[1])) {
        return false;
    }
    CacheKey key = {0};
    cache_key_add(&key, version, sizeof version);
    cache_key_add_string(&key, source);
    for (int i = 0; i < option_count; i++) {
        cache_key_add_string(&key, options[i]);
    }
    CacheKey report_key = key;
    cache_key_add_string(&report_key, "report");
    if (cache_load(cache, key, image) && cache_load(cache, report_key, report)) {
        return true;
    }
    text_truncate(image, 0);
    nvrtcProgram program = NULL;
    if (!NVRTC_CALL(api, error, nvrtcCreateProgram, &program, source, "kernels.cu", 0, NULL,
                    NULL)) {
        return false;
    }
    bool ok = compile(api, program, options, option_count, report, error) &&
              (target.is_virtual
                   ? fetch(api, program, api->nvrtcGetPTXSize, api->nvrtcGetPTX, image, error)
                   : fetch(api, program, api->nvrtcGetCUBINSize, api->nvrtcGetCUBIN, image, error));
    api->nvrtcDestroyProgram(&program);
    if (ok) {
        cache_store(cache, key, image->bytes, image->length);
        cache_store(cache, report_key, report->bytes, report->length);
    }
    return ok;
}

/* Each name has a space on both sides. */
static void list_spillers(const Text *report, Text *names) {
    static const char heading[] = "Function properties for ";
    for (const char *at = text_string(report); (at = strstr(at, heading));) {
        const char *name = at + strlen(heading);
        int length = (int)strcspn(name, "\n");
        at = name + length;
        const char *spills = strstr(at, " bytes spill stores");
        if (spills && !string_starts_with(spills - strlen(" 0"), " 0")) {
            text_format(names, " %.*s ", length, name);
        }
    }
}

/* ptxas may spill a register or two so that one more block fits on a multiprocessor. Forbidding
 * that everywhere would cost the other kernels a seventh more registers, so only spillers are told.
 */
bool nvrtc_compile(const CudaApi *api, const Cache *cache, const char *source, NvrtcTarget target,
                   Text *image, Text *report, Error *error) {
    Text unwanted = {0};
    Text spillers = {0};
    report = report ? report : &unwanted;
    bool ok = compile_or_load(api, cache, source, target, image, report, error);
    list_spillers(report, &spillers);
    if (ok && spillers.length) {
        Text told = {0};
        text_format(&told, "#define SPILLERS \"%s\"\n%s", spillers.bytes, source);
        text_truncate(image, 0);
        text_truncate(report, 0);
        ok = compile_or_load(api, cache, told.bytes, target, image, report, error);
        text_free(&told);
    }
    text_free(&spillers);
    text_free(&unwanted);
    return ok;
}
