/* A traced graph, compiled and ready to run. Reference counted, since a pending backward pass keeps
 * its program alive. */
#pragma once

#include "compiler/graph/tracer.h"
#include "compiler/runtime/pass_list.h"

typedef struct Program Program;

/* Parses the value of FUSEC_DISABLE into the context. */
bool program_configure_disabled(Context *context, const char *settings, Error *error);

typedef struct {
    const char *id; /* the compile id, such as "0/1" */
    const char *function;
    Location where;
    bool cuda_graphs; /* mode="reduce-overhead" */

    /* For a host's reports; see fusec.h. The calls are only borrowed while compiling. */
    bool is_backward;
    const char *const *host_calls;
    size_t host_call_count;
} ProgramOptions;

/* Freezes the tracer's symbols, runs the passes, compiles the forward kernels, and sends the
 * "graph" and "plan" events. `outputs` are stand-ins, and may repeat or be inputs. Copies
 * `options`. */
Program *program_compile(Tracer *tracer, Tensor *const *outputs, size_t output_count,
                         const ProgramOptions *options, Error *error);

Program *program_retain(Program *program);
void program_release(Program *program);

/* The guard on overlap: finds an input that the program writes, and another that overlaps it. The
 * program must not run on such inputs. Free for a program that writes none. */
bool program_find_overlap(const Program *program, Tensor *const *inputs, size_t *written,
                          size_t *other);

/* `inputs` are in the order of tracer_add_input, and have passed their guards. `slots` has been
 * through symbols_evaluate, and has at least symbols_slot_count entries; that count can grow from
 * one call to the next. Stores new references in `outputs`, with the aliasing and histories that an
 * eager run would give. An `is_number` output stays a 0-d tensor, for the caller to convert. */
bool program_run(Program *program, Builder *eager, Tensor *const *inputs, Number *slots,
                 Tensor **outputs, Error *error);
