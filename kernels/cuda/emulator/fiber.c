/* setcontext makes a system call, and a launch may switch millions of times. So where gcc and clang
 * both have them, their built-in jumps do all but the first entry. */
#include "kernels/cuda/emulator/fiber.h"

#include <stdbool.h>

#ifdef __x86_64__

/* A built-in jump may not be in the function that set its target. */
ON_FIBER __attribute__((noinline)) static void jump(Place *to) {
    __builtin_longjmp(to->registers, 1);
}

#define SAVE_AND(from, leave)                                                                      \
    if (!__builtin_setjmp((from)->registers)) {                                                    \
        leave;                                                                                     \
    }

#else

ON_FIBER static void jump(Place *to) {
    setcontext(&to->context);
}

#define SAVE_AND(from, leave)                                                                      \
    volatile bool has_left = false;                                                                \
    getcontext(&(from)->context);                                                                  \
    if (!has_left) {                                                                               \
        has_left = true;                                                                           \
        leave;                                                                                     \
    }

#endif

ON_FIBER __attribute__((noinline)) static void enter(void (*function)(void), char *stack,
                                                     size_t stack_bytes) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_bytes};
    context.uc_link = NULL;
    makecontext(&context, function, 0);
    setcontext(&context);
}

ON_FIBER void fiber_start(Place *from, void (*function)(void), char *stack, size_t stack_bytes) {
    SAVE_AND(from, enter(function, stack, stack_bytes));
}

ON_FIBER void fiber_switch(Place *from, Place *to) {
    SAVE_AND(from, jump(to));
}
