/* What one running program shares: devices, the log, the random generator and settings. */
#pragma once

#include "base/map.h"
#include "kernels/device.h"

/* Is told how long each step of a plan took. The name is like "kernel: mul, add". */
typedef struct {
    void (*tell)(void *user, const char *name, double seconds);
    void *user;
} StepWatcher;

typedef struct {
    Log *log;       /* borrowed */
    Timers *timers; /* borrowed; may be NULL */

    /* Opened on demand. A driver keeps them, and so their kernels, from one request to the next. */
    Device *devices[DEVICE_COUNT];

    /* In the library, the host's services, and a way to borrow the CUDA device that contexts share.
     * Whoever lends it takes it out of `devices` again. */
    const Host *host;
    Device *(*borrow_cuda)(void *lender, Error *error);
    void *lender;

    StepWatcher step_watcher; /* optional */

    uint64_t random_key; /* of the next random operation */
    uint64_t tape_clock; /* counts tape nodes, so that backward can run them newest first */
    bool verify_graphs;  /* run the verifier after every pass */

    Map disabled;        /* from FUSEC_DISABLE: a key such as "fuse:add" for each entry */
    Map used_operations; /* the name of every operation called so far, if the log has a sink */
} Context;

/* Random operation number n after a seed uses the first key plus n times this. */
#define RANDOM_KEY_STEP 0xd1342543de82ef95U

/* Returns a context with no devices, in the state that context_reset leaves. */
Context *context_new(void);

/* Forgets everything but the devices, and takes the log and timers of the next run. */
void context_reset(Context *context, Log *log, Timers *timers);

/* Each file of kernels takes five memory mappings, of the 65,530 that Linux allows a process. */
enum {
    MOST_KEPT_FILES = 1000,
};

/* For these two, every tensor and compiled program must be gone. The first unloads the CPU's
 * kernels once they are more than MOST_KEPT_FILES, so that a driver can serve for ever. */
void context_shed_kernels(Context *context);
void context_free(Context *context);

Device *context_device(Context *context, DeviceKind kind, Error *error);
void context_seed(Context *context, uint64_t seed);

/* Whether FUSEC_DISABLE keeps the source operation out of the pass. */
bool context_disables(const Context *context, const char *pass, const char *operation);
