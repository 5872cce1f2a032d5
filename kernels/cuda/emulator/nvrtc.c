/* Emulated NVRTC. Its image is the source itself, which the emulated driver compiles on loading, as
 * a real one does with PTX. */
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/state.h"

#define ARCHITECTURE 90
#define ARCHITECTURE_OPTION "--gpu-architecture=sm_90"

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
struct _nvrtcProgram {
    Text image;
    const char *log;
};

static nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = 0;
    *minor = 0;
    return NVRTC_SUCCESS;
}

static const char *nvrtcGetErrorString(nvrtcResult result) {
    return result ? "invalid option" : "success";
}

static nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcGetSupportedArchs(int *architectures) {
    architectures[0] = ARCHITECTURE;
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                                      int header_count, const char *const *headers,
                                      const char *const *header_names) {
    (void)name;
    (void)header_count;
    (void)headers;
    (void)header_names;
    *program = NEW(struct _nvrtcProgram);
    (*program)->log = "";
    text_append(&(*program)->image, source);
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    text_free(&(*program)->image);
    free(*program);
    *program = NULL;
    return NVRTC_SUCCESS;
}

/* Without these options a card would not run the code, or would round differently from us. */
static nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count,
                                       const char *const *options) {
    bool targets_card = false;
    bool keeps_rounding = false;
    for (int i = 0; i < count; i++) {
        targets_card |= string_equal(options[i], ARCHITECTURE_OPTION);
        keeps_rounding |= string_equal(options[i], "--fmad=false");
    }
    if (!targets_card || !keeps_rounding) {
        program->log = "the emulator needs " ARCHITECTURE_OPTION " and --fmad=false";
        return NVRTC_ERROR_INVALID_OPTION;
    }
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    *size = strlen(program->log) + 1;
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    memcpy(log, program->log, strlen(program->log) + 1);
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    *size = program->image.length + 1;
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *image) {
    memcpy(image, text_string(&program->image), program->image.length + 1);
    return NVRTC_SUCCESS;
}

static nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    return nvrtcGetPTXSize(program, size);
}

static nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *image) {
    return nvrtcGetPTX(program, image);
}

void emulate_nvrtc(CudaApi *api) {
    NVRTC_FUNCTIONS(EMULATOR_BIND)
}
