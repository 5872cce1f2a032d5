/* Invents the inputs of a generated program, aimed at where compilers break. */
#pragma once

#include "harness/fuzz/dice.h"
#include "harness/fuzz/program.h"

enum {
    THEME_SIZES = 4,
};

/* One size, in each call. */
typedef struct {
    int in_call[MOST_CALLS];
} Extent;

/* What the inputs of one part mostly have in common, so that they can meet in a statement. */
typedef struct {
    Extent sizes[THEME_SIZES];
    ElementType floating;
    ElementType integer;
    bool prefers_integers;
    bool trains;
    Content content;
} Theme;

Theme theme_draw(Dice *dice, bool sizes_change, bool trains);

ElementType dtype_draw(Dice *dice);

/* What a statement asks of one operand. `bindings` has an item for each call. */
typedef struct {
    const char *term;
    char dtype_letter;
    ElementType first_dtype;
    const Bindings *bindings;
} Need;

/* Returns false if no shape meets the need. */
bool input_invent(Dice *dice, const Theme *theme, Need need, Value *input);
