#include "harness/fuzz/inputs.h"

#include <ctype.h>

#include "harness/fuzz/dtypes.h"

enum {
    /* Past this many elements, further sizes are small. */
    ROOMY_ELEMENTS = 4200,
};

/* Mostly small, or just around a vector's width. */
static int size_draw(Dice *dice) {
    static const int usual[] = {1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 15, 16, 17, 17, 31, 32, 33};
    static const int rare[] = {0, 0, 0, 0, 24, 48, 63, 64, 65, 100, 129, 257, 4099};
    return dice_percent(dice, 91) ? DICE_PICK(dice, usual) : DICE_PICK(dice, rare);
}

static ElementType floating_draw(Dice *dice) {
    static const ElementType others[] = {ELEMENT_FLOAT64, ELEMENT_BFLOAT16, ELEMENT_FLOAT16};
    return dice_percent(dice, 70) ? ELEMENT_FLOAT32 : DICE_PICK(dice, others);
}

static ElementType integer_draw(Dice *dice) {
    static const ElementType dtypes[] = {ELEMENT_INT64, ELEMENT_INT64, ELEMENT_INT64,
                                         ELEMENT_INT32, ELEMENT_INT32, ELEMENT_INT16,
                                         ELEMENT_INT8,  ELEMENT_UINT8};
    return DICE_PICK(dice, dtypes);
}

ElementType dtype_draw(Dice *dice) {
    return dice_percent(dice, 55)   ? floating_draw(dice)
           : dice_percent(dice, 75) ? integer_draw(dice)
                                    : ELEMENT_BOOL;
}

static Content content_draw(Dice *dice) {
    static const Content others[] = {CONTENT_TIES,    CONTENT_TIES,    CONTENT_SPECIAL,
                                     CONTENT_SPECIAL, CONTENT_SPECIAL, CONTENT_LARGE};
    return dice_percent(dice, 40) ? CONTENT_ORDINARY : DICE_PICK(dice, others);
}

Theme theme_draw(Dice *dice, bool sizes_change, bool trains) {
    Theme theme = {.trains = trains};
    for (int i = 0; i < THEME_SIZES; i++) {
        int *sizes = theme.sizes[i].in_call;
        sizes[0] = size_draw(dice);
        sizes[1] = sizes_change && dice_percent(dice, 60) ? size_draw(dice) : sizes[0];
    }
    theme.floating = floating_draw(dice);
    theme.integer = integer_draw(dice);
    theme.prefers_integers = !trains && dice_percent(dice, 25);
    theme.content = content_draw(dice);
    return theme;
}

static ElementType dtype_for(Dice *dice, const Theme *theme, Need need) {
    ElementType odd = dtype_draw(dice);
    ElementType usual = theme->prefers_integers ? theme->integer : theme->floating;
    const ElementType choices[] = {dice_percent(dice, 15) ? odd : usual,
                                   theme->floating,
                                   theme->integer,
                                   need.first_dtype,
                                   ELEMENT_FLOAT32,
                                   ELEMENT_INT64};
    for (size_t i = 0; i < COUNT(choices); i++) {
        if (dtype_suits(need.dtype_letter, choices[i], need.first_dtype)) {
            return choices[i];
        }
    }
    return ELEMENT_BOOL;
}

/* `room` counts down how many times larger the tensor may still get. */
static Extent extent_draw(Dice *dice, const Theme *theme, int *room) {
    Extent extent = DICE_PICK(dice, theme->sizes);
    int most = extent.in_call[0] > extent.in_call[1] ? extent.in_call[0] : extent.in_call[1];
    if (most > *room) {
        most = 2 + dice_below(dice, 2);
        extent = (Extent){{most, most}};
    }
    *room /= most ? most : 1;
    return extent;
}

static int free_rank_draw(Dice *dice, const char *term) {
    static const int ranks[] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4};
    int spare = DICE_PICK(dice, ranks) - term_fixed_rank(term);
    return spare > 0 ? spare : 0;
}

static void bind_free_letters(Dice *dice, const Theme *theme, const char *term,
                              Bindings *bindings) {
    int room = ROOMY_ELEMENTS;
    int spare = free_rank_draw(dice, term);
    for (char letter; (letter = term_free_letter(term, bindings));) {
        bool shares_spare = letter == 'A' && term_has(term, 'Z');
        int rank = islower(letter) ? 1 : shares_spare ? dice_below(dice, spare + 1) : spare;
        spare -= islower(letter) ? 0 : rank;
        Shape shapes[MOST_CALLS] = {{.rank = rank}, {.rank = rank}};
        for (int dim = 0; dim < rank; dim++) {
            Extent extent = extent_draw(dice, theme, &room);
            shapes[0].sizes[dim] = extent.in_call[0];
            shapes[1].sizes[dim] = extent.in_call[1];
        }
        for (int call = 0; call < MOST_CALLS; call++) {
            bindings_set(&bindings[call], letter, shapes[call]);
        }
    }
}

/* Takes away sizes that broadcasting will bring back. */
static void thin_out(Dice *dice, Shape *shapes) {
    int rank = shapes[0].rank;
    int dropped = dice_percent(dice, 30) ? dice_below(dice, rank + 1) : 0;
    int unit = rank && dice_percent(dice, 25) ? dice_below(dice, rank) : -1;
    for (int call = 0; call < MOST_CALLS; call++) {
        if (unit >= 0) {
            shapes[call].sizes[unit] = 1;
        }
        shapes[call] = shape_part(shapes[call], dropped, rank - dropped);
    }
}

static const Layout *layout_draw(Dice *dice, Value input) {
    Shape stored;
    input.layout = &layouts[dice_percent(dice, 35)   ? 0
                            : dice_percent(dice, 25) ? 1
                                                     : dice_below(dice, (int)layout_count)];
    return input_stored_shape(&input, 0, &stored) ? input.layout : &layouts[0];
}

bool input_invent(Dice *dice, const Theme *theme, Need need, Value *input) {
    Bindings bindings[MOST_CALLS] = {need.bindings[0], need.bindings[1]};
    *input = (Value){.twin = NO_VALUE, .seed = (uint32_t)dice_below(dice, INT32_MAX)};
    bind_free_letters(dice, theme, need.term, bindings);
    for (int call = 0; call < MOST_CALLS; call++) {
        if (!term_build(need.term, &bindings[call], &input->shapes[call])) {
            return false;
        }
    }
    if (*need.term == '~') {
        thin_out(dice, input->shapes);
    }
    input->dtype = dtype_for(dice, theme, need);
    input->layout = layout_draw(dice, *input);
    input->wants_gradient = theme->trains && dice_percent(dice, 80);
    input->content = need.dtype_letter == 'k' ? CONTENT_INDICES
                     : dice_percent(dice, 80) ? theme->content
                                              : CONTENT_ORDINARY;
    return true;
}
