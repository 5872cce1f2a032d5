/* Counting instructions: with the processor's counter, or by marking a span for Callgrind. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Names the phase that a driver is to count. See docs/protocol.md. */
#define COUNT_PHASE_VARIABLE "FUSECHECK_COUNT_PHASE"

typedef enum {
    COUNT_THIS_THREAD,
    COUNT_CHILDREN, /* the programs that this thread starts from now on, and all that they start */
} CounterScope;

bool instruction_counter_exists(void);

/* Starts counting user-mode instructions. Returns a descriptor to close, or -1 where the machine
 * has no such counter or forbids its use. */
int instruction_counter_open(CounterScope scope);

/* Returns -1 if the counter had to share the hardware, so that its figure would be a guess. */
int64_t instruction_counter_read(int counter);

/* Whether this build can be counted here. Valgrind cannot run one with AddressSanitizer. */
bool instructions_countable(void);

/* Under `callgrind --instr-atstart=no`, counts the span between these two calls and dumps it under
 * `label`. Otherwise they do nothing. */
void callgrind_span_begin(void);
void callgrind_span_end(const char *label);
