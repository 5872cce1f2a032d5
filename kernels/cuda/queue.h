/* Work for the card: issued at once, or kept for a CUDA graph.
 *
 * A recording only lists its work, and captures it all when it ends. So compiling, allocating
 * and loading libraries, which a capture forbids, are free to happen while it is open. */
#pragma once

#include "kernels/cuda/heap.h"
#include "kernels/device.h"

/* `issue` gets a copy of the `size` bytes of arguments. */
typedef struct Queue Queue;
typedef struct {
    bool (*issue)(Queue *queue, const void *arguments, Error *error);
    const void *arguments;
    size_t size;
} Work;

struct Queue {
    Gpu *gpu;
    Heap heap;
    bool never_waits;     /* of its own accord; a bad index then kills the context */
    void *fault;          /* for kernels: an int32 on the card, or the prelude's NOBODY_CHECKS */
    Recording *recording; /* the one that is open */
};

/* Sets `fault`. */
bool queue_open(Queue *queue, Error *error);
void queue_close(Queue *queue);

bool queue_submit(Queue *queue, Work work, Error *error);

/* `arguments` is the kernel's one parameter. */
bool queue_launch(Queue *queue, CUfunction function, int64_t grid_x, int64_t grid_y, int threads,
                  const void *arguments, size_t size, Error *error);
bool queue_copy(Queue *queue, void *to, const void *from, size_t bytes, Error *error);
bool queue_clear(Queue *queue, void *to, size_t bytes, Error *error);

/* These three involve the host, and so cannot be recorded. */
bool queue_upload(Queue *queue, void *to, const void *from_host, size_t bytes, Error *error);
bool queue_download(Queue *queue, void *to_host, const void *from, size_t bytes, Error *error);
bool queue_wait(Queue *queue, Error *error);

/* Follows a kernel that can fault. Waits for it, or has each replay do so. */
bool queue_check_fault(Queue *queue, Error *error);

/* See DeviceMethods. */
void queue_begin_recording(Queue *queue);
Recording *queue_end_recording(Queue *queue, Error *error);
bool queue_replay(Queue *queue, const Recording *recording, Error *error);
void queue_free_recording(Queue *queue, Recording *recording);
