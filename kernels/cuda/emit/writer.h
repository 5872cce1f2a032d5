/* The statements that every schedule is made of: coordinates, loads, values and stores.
 *
 * In the source, instruction N is vN, the pack that it loads is inN and the pack that it stores is
 * outN. Axis N has the coordinate iN, which for the innermost axis is that of the pack's first
 * `lane`. The kernel's arguments are in the struct `a`. */
#pragma once

#include "base/arena.h"
#include "kernels/cuda/emit/tiling.h"

typedef struct {
    const Kernel *kernel;
    const Flow *flow;
    const Tiling *tiling;
    const char *index_type;
    Arena arena;
    Text *out;
    int depth;
} Writer;

/* Indents by the braces that begin and end lines. */
void write_line(Writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define PHRASE(writer, ...) arena_format(&(writer)->arena, __VA_ARGS__)

/* Whether a thread holds a value for each lane of something that varies along these axes. */
bool writer_has_lanes(const Writer *writer, AxisSet varies);

/* "LANES(4) " for a statement that runs for each lane, or nothing. */
const char *writer_lane_loop(Writer *writer, AxisSet varies);

/* The number of packs in these axes. */
const char *writer_pack_count(Writer *writer, AxisSet axes);

/* Declares the coordinates of the pack numbered `flat` in these axes. */
void write_coordinates(Writer *writer, AxisSet axes, const char *flat);

/* The type of the pack that a load or store moves. */
const char *writer_pack_type(Writer *writer, const Instruction *instruction);

/* The name of a value in the current lane. */
const char *writer_value(Writer *writer, int index);

/* The expression for any value but a reduction's. A load's pack has been fetched. */
const char *writer_expression(Writer *writer, int index);

/* Fills inN, or inN[step] if the load is swept. */
void write_fetch(Writer *writer, int index);

/* Puts the value in the current lane of outN. */
void write_stage(Writer *writer, int index, const char *loop, const char *value);

/* Stores outN if `condition`, which is optional, holds. Of the threads that differ only along those
 * of `axes` where the store has stride 0, just the first does. */
void write_store(Writer *writer, int index, AxisSet axes, const char *condition);
