#include "base/memory.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static OutOfMemoryHandler on_exhaustion;
static _Thread_local jmp_buf *innermost_attempt;

/* Jansson would take a refusal for an empty value, and a check could then pass on nothing. */
static void *allocate_for_json(size_t size) {
    return memory_resize(NULL, size, 1);
}

void memory_on_exhaustion(OutOfMemoryHandler handler) {
    on_exhaustion = handler;
    json_set_alloc_funcs(allocate_for_json, free);
}

bool memory_attempt(void (*work)(void *argument), void *argument) {
    jmp_buf *outer = innermost_attempt;
    jmp_buf attempt;
    if (setjmp(attempt)) {
        innermost_attempt = outer;
        return false;
    }
    innermost_attempt = &attempt;
    work(argument);
    innermost_attempt = outer;
    return true;
}

static _Noreturn void exhausted(size_t bytes) {
    if (innermost_attempt) {
        longjmp(*innermost_attempt, 1);
    }
    if (on_exhaustion) {
        on_exhaustion(bytes);
    }
    abort();
}

void *memory_resize(void *block, size_t count, size_t item_size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes)) {
        exhausted(SIZE_MAX);
    }
    void *resized = realloc(block, bytes ? bytes : 1);
    if (!resized) {
        exhausted(bytes);
    }
    return resized;
}

void *memory_new(size_t count, size_t item_size) {
    return memset(memory_resize(NULL, count, item_size), 0, count * item_size);
}

char *memory_string(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(memory_resize(NULL, size, 1), text, size);
}
