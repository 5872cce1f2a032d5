/* torch.compile: runs frames through their caches, and compiles what the caches lack.
 *
 * A frame is run in stretches. Each comes from a cache entry, and ends at the frame's return or at
 * a graph break. At a break the interpreter runs one instruction, and the next stretch starts right
 * after it, with a cache of its own. */
#pragma once

#include "compiler/lang/interpreter.h"

/* Makes itself the interpreter's compiler. Free it before the interpreter. */
Capture *capture_new(Interpreter *interpreter);

/* Accepts NULL. */
void capture_free(Capture *capture);
