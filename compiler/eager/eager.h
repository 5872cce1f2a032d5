/* The eager builder: computes each operation at once, and records it on the tape.
 *
 * It is the oracle. On the CPU it is plain strided loops that share nothing with the emitters. */
#pragma once

#include "compiler/ops/builder.h"

/* Release it with builder_destroy. */
void eager_builder_init(Builder *builder, Context *context);
