/* Runs an epilogue on each band of a result's rows while that band is still in a core's cache. */
#pragma once

#include <stdatomic.h>

#include "kernels/cpu/launch.h"
#include "kernels/cpu/slots.h"

typedef struct {
    const Epilogue *epilogue;
    const Pipeline *pipeline;
    int64_t width;
    Box box;
    Tiling tiling;
    Slots slots;
    void **buffer_lists; /* one for each thread */
    size_t list_bytes;
    atomic_uint faults;
    atomic_bool has_run;
} Follower;

/* Whether the kernel goes through a dense float32 result of this shape element by element. */
bool follower_suits(const Epilogue *epilogue, int64_t rows, int64_t width);

/* It must not move while it is open. Closing reports the kernel's faults. */
bool follower_open(Follower *follower, const Launcher *launcher, const Epilogue *epilogue,
                   int64_t width, Error *error);
bool follower_close(Follower *follower, const Launcher *launcher, Error *error);

/* `band` holds `count` rows of the result, from `first` on. Every row must come exactly once. */
void follower_run(Follower *follower, int thread, const float *band, int64_t first, int64_t count);
