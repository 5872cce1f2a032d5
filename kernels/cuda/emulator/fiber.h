/* Stacks that take turns on one thread. */
#pragma once

#include <stddef.h>
#include <ucontext.h>

/* For functions that a fiber may leave for good: AddressSanitizer would keep their frames marked.
 */
#define ON_FIBER __attribute__((no_sanitize_address))

/* Where a fiber, or the thread itself, goes on. */
typedef struct {
#ifdef __x86_64__
    void *registers[5];
#else
    ucontext_t context;
#endif
} Place;

/* Saves this place in `from`, and calls `function`, which must not return, on the stack. */
void fiber_start(Place *from, void (*function)(void), char *stack, size_t stack_bytes);

/* Saves this place in `from`, and goes on at `to`. */
void fiber_switch(Place *from, Place *to);
