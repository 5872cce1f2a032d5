#include "kernels/cuda/api/api.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

typedef struct {
    const char *name;
    size_t offset;
} Symbol;

#define AS_SYMBOL(result, name, suffix, parameters) {#name suffix, offsetof(CudaApi, name)},

/* Fills all the symbols or none. */
static bool bind(CudaApi *api, void *library, const Symbol *symbols, size_t count, Error *error) {
    CudaApi bound = *api;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) {
            return error_raise(error, "RuntimeError", "the CUDA libraries are too old: %s",
                               dlerror());
        }
        memcpy((char *)&bound + symbols[i].offset, &address, sizeof address);
    }
    *api = bound;
    return true;
}

static void *open_in(const char *folder, const char *subfolder, const char *name, int major,
                     int flags) {
    Text path = {0};
    text_format(&path, "%s%slib%s.so.%d", folder, subfolder, name, major);
    void *library = dlopen(path.bytes, RTLD_LAZY | RTLD_LOCAL | flags);
    text_free(&path);
    return library;
}

static void *open_toolkit_library(const char *name, int major, Error *error) {
    const char *home = getenv("CUDA_HOME");
    bool has_home = home && *home;
    home = has_home ? home : "/usr/local/cuda";
    major = major < CUDA_NEWEST_MAJOR ? major : CUDA_NEWEST_MAJOR;
    for (int version = major; version >= CUDA_OLDEST_MAJOR; version--) {
        void *library = open_in("", "", name, version, has_home ? RTLD_NOLOAD : 0);
        library = library ? library : open_in(home, "/lib64/", name, version, 0);
        library = library ? library : open_in(home, "/lib/", name, version, 0);
        if (library) {
            return library;
        }
    }
    error_raise(error, "RuntimeError",
                "cannot load lib%s.so.%d from %s%s; set CUDA_HOME to a CUDA toolkit whose major "
                "version is from %d to %d",
                name, major, has_home ? "" : "the library path or ", home, CUDA_OLDEST_MAJOR,
                major);
    return NULL;
}

bool api_load_driver(CudaApi *api, Error *error) {
    static const Symbol symbols[] = {DRIVER_FUNCTIONS(AS_SYMBOL)};
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library && access("/dev/nvidiactl", F_OK) == 0) {
        return error_raise(error, "RuntimeError",
                           "there is a GPU, but its driver does not load: %s", dlerror());
    }
    if (!library) {
        return error_raise(error, "RuntimeError",
                           CUDA_ABSENCE " driver (%s); FUSEC_CUDA=emulate runs CUDA code on the "
                                        "CPU",
                           dlerror());
    }
    return bind(api, library, symbols, COUNT(symbols), error);
}

/* NVRTC asks the loader for this by its name alone, and PyPI's build does not look beside itself.
 * Once it is loaded, that name finds it. */
static void load_nvrtc_builtins(const CudaApi *api, void *nvrtc) {
    char folder[PATH_MAX];
    int major = 0;
    int minor = 0;
    if (dlinfo(nvrtc, RTLD_DI_ORIGIN, folder) == 0 &&
        api->nvrtcVersion(&major, &minor) == NVRTC_SUCCESS) {
        Text path = {0};
        text_format(&path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
        dlopen(path.bytes, RTLD_LAZY | RTLD_LOCAL);
        text_free(&path);
    }
}

bool api_load_nvrtc(CudaApi *api, int major, Error *error) {
    static const Symbol symbols[] = {NVRTC_FUNCTIONS(AS_SYMBOL)};
    void *library = open_toolkit_library("nvrtc", major, error);
    if (!library || !bind(api, library, symbols, COUNT(symbols), error)) {
        return false;
    }
    load_nvrtc_builtins(api, library);
    return true;
}

bool api_load_cublas(CudaApi *api, int major, Error *error) {
    static const Symbol symbols[] = {CUBLAS_FUNCTIONS(AS_SYMBOL)};
    void *library = open_toolkit_library("cublas", major, error);
    return library && bind(api, library, symbols, COUNT(symbols), error);
}
