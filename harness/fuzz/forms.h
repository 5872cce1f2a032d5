/* The statements that generated programs are made of, and the layouts of their inputs. A new one is
 * a row of forms.c, and nothing else. */
#pragma once

#include <stddef.h>

typedef enum {
    /* What two right compilers must agree on. */
    EXACT = 1 << 0,   /* every bit of a result that is not zero */
    SIGNED = 1 << 1,  /* the sign of a zero */
    CANCELS = 1 << 2, /* less than usual: a result near zero is only as exact as one near 1 */

    /* NaN and infinities. */
    MAKES_NAN = 1 << 3,     /* of ordinary numbers, too */
    NO_NAN = 1 << 4,        /* eager has no one answer for them */
    NO_NAN_TRAINS = 1 << 5, /* nor one gradient */

    /* Memory. */
    VIEW = 1 << 6,
    MAY_COPY = 1 << 7,  /* a view if the strides allow, so that a write would be undefined */
    READ_ONLY = 1 << 8, /* a view that PyTorch may refuse writes to */
    WRITES = 1 << 9,    /* into its first operand, and has no result */

    /* Gradients. */
    SAVES_NOTHING = 1 << 10, /* for the backward pass, so its operands may still be overwritten */
    NO_GRADIENT = 1 << 11,   /* it has none, or more than one is right */

    NOT_EMPTY = 1 << 12,
    PYTHON = 1 << 13, /* the script language of fusec lacks it */
    BREAKS = 1 << 14, /* the graph */
} Trait;

/* In `text`, $a to $d are the operands, $n is the dimension, $: the slices before it, $t a dtype
 * and $v a number that the function is called with. {x|y} is either x or y. */
typedef struct {
    const char *name;
    const char *text;
    const char *shapes; /* see shapes.h */
    const char *dtypes; /* see dtypes.h */
    unsigned traits;
} Form;

extern const Form forms[];
extern const size_t form_count;

/* The first three rows. */
extern const Form *const form_of_a_copy;
extern const Form *const form_of_a_reciprocal;
extern const Form *const form_of_a_sum;

int form_operand_count(const Form *form);

typedef enum {
    SPACING_PLAIN,
    SPACING_PERMUTED,
    SPACING_GAPPED,
    SPACING_EXPANDED,
} Spacing;

/* How an input lies in memory: it is a view of a tensor that is stored plainly. */
typedef struct {
    Spacing spacing;
    const char *shapes;  /* from the input's shape to the stored one */
    const char *text;    /* follows the stored tensor's name; NULL for an `expand` */
    const char *overlap; /* the same for a second input in that memory; optional */
} Layout;

/* The first is the plain one, and the second a transposition. */
extern const Layout layouts[];
extern const size_t layout_count;
