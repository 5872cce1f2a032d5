/* The library kernels, which work on *lines*: the runs of a tensor along one dimension.
 *
 * This follows the prelude, lines_arguments.h, and definitions of the element type `Stored`, its
 * exact 64-bit form `Wide`, WIDEN and NARROW between them, and COMBINE for the launch's reduction.
 * None of these kernels uses an atomic, so results are the same from run to run. */

/* Each thread takes `length` places of each line in turn, in the order of contiguous memory. */
#define FOR_EACH_PLACE(length)                                                                     \
    for (i64 item = blockIdx.x * (i64)LINE_THREADS + threadIdx.x, line, place;                     \
         line = item / (a.inner * length) * a.inner + item % a.inner,                              \
             place = item / a.inner % length, line < a.line_count;                                 \
         item += gridDim.x * (i64)LINE_THREADS)

/* Declares `name`, the first element of the current line in an operand. */
#define LINE_START(Type, name, operand)                                                            \
    Type *name = (Type *)a.operand.data;                                                           \
    {                                                                                              \
        i64 rest = line;                                                                           \
        UNROLL for (i32 axis = 0; axis < LINE_AXES; axis++) {                                      \
            if (rest) {                                                                            \
                name += rest % a.sizes[axis] * a.operand.strides[axis];                            \
                rest /= a.sizes[axis];                                                             \
            }                                                                                      \
        }                                                                                          \
    }

#define VALUE_AT(place) WIDEN(LOAD(Stored, values + (place) * a.values.step))
#define INDEX_AT(place) LOAD(i64, index + (place) * a.index.step)
#define LINE_KERNEL(name) KERNEL(name, LINE_THREADS, LineArguments, a)

LINE_KERNEL(copy_lines) {
    FOR_EACH_PLACE(a.length) {
        LINE_START(Stored, values, values)
        LINE_START(Stored, out, out)
        STORE(Stored, out + place * a.out.step, LOAD(Stored, values + place * a.values.step));
    }
}

LINE_KERNEL(gather) {
    FOR_EACH_PLACE(a.length) {
        LINE_START(Stored, values, values)
        LINE_START(i64, index, index)
        LINE_START(Stored, out, out)
        const i64 source = INDEX_AT(place);
        if (require(source >= 0 && source < a.limit, (i32 *)a.fault, FAULT_INDEX)) {
            STORE(Stored, out + place * a.out.step, LOAD(Stored, values + source * a.values.step));
        }
    }
}

/* `order` sorts the index stably. The thread at the head of a run of equal indices folds it. */
LINE_KERNEL(scatter) {
    FOR_EACH_PLACE(a.length) {
        LINE_START(Stored, values, values)
        LINE_START(i64, index, index)
        LINE_START(i64, order, order)
        LINE_START(Stored, out, out)
        const i64 target = INDEX_AT(LOAD(i64, order + place));
        const i32 is_head = place == 0 || INDEX_AT(LOAD(i64, order + place - 1)) != target;
        if (is_head && require(target >= 0 && target < a.limit, (i32 *)a.fault, FAULT_INDEX)) {
            Wide total = WIDEN(LOAD(Stored, out + target * a.out.step));
            for (i64 next = place; next < a.length; next++) {
                const i64 source = LOAD(i64, order + next);
                if (INDEX_AT(source) != target) {
                    break;
                }
                const Wide value = VALUE_AT(source);
                total = COMBINE(total, value);
            }
            STORE(Stored, out + target * a.out.step, NARROW(total));
        }
    }
}

/* ---- Cumulative sums: a line is `limit` runs, and a thread takes one ---- */

FUNCTION i64 lesser(i64 a, i64 b) {
    return a < b ? a : b;
}

LINE_KERNEL(sum_runs) {
    FOR_EACH_PLACE(a.limit) {
        LINE_START(Stored, values, values)
        Wide total = 0;
        for (i64 i = place * a.run; i < lesser((place + 1) * a.run, a.length); i++) {
            total = ADD(total, VALUE_AT(i));
        }
        STORE(Wide, (Wide *)a.to + line * a.limit + place, total);
    }
}

LINE_KERNEL(cumsum) {
    FOR_EACH_PLACE(a.limit) {
        LINE_START(Stored, values, values)
        LINE_START(Stored, out, out)
        Wide total = 0;
        for (i64 earlier = 0; earlier < place; earlier++) {
            total = ADD(total, LOAD(Wide, (Wide *)a.from + line * a.limit + earlier));
        }
        for (i64 i = place * a.run; i < lesser((place + 1) * a.run, a.length); i++) {
            total = ADD(total, VALUE_AT(i));
            STORE(Stored, out + i * a.out.step, NARROW(total));
        }
    }
}

/* ---- A stable merge sort, in which each element counts those that belong before it ---- */

/* An integer that orders as the value does, with one NaN above all and one zero. */
FUNCTION i64 sort_key(Wide value, i64 descending) {
#if IS_FLOATING
    const i64 magnitude = __double_as_longlong(value) & ~LEAST_i64;
    const i64 key = value != value ? ~LEAST_i64 : value < 0 ? -magnitude : magnitude;
#else
    const i64 key = value;
#endif
    return descending ? ~key : key;
}

/* An entry is a key and the place that it came from. The last round writes only the places. */
#define PUT_ENTRY(rank, entry)                                                                     \
    if (a.to) {                                                                                    \
        STORE(i64x2, (i64x2 *)a.to + line * a.length + (rank), entry);                             \
    } else {                                                                                       \
        LINE_START(i64, out, out)                                                                  \
        STORE(i64, out + (rank) * a.out.step, entry.at[1]);                                        \
    }

LINE_KERNEL(sort_runs) {
    FOR_EACH_PLACE(a.length) {
        LINE_START(Stored, values, values)
        const i64x2 entry = {{sort_key(VALUE_AT(place), a.descending), place}};
        const i64 first = place - place % a.run;
        i64 rank = first;
        for (i64 other = first; other < lesser(first + a.run, a.length); other++) {
            const i64 key = sort_key(VALUE_AT(other), a.descending);
            rank += key < entry.at[0] || (key == entry.at[0] && other < place);
        }
        PUT_ENTRY(rank, entry)
    }
}

LINE_KERNEL(merge_runs) {
    FOR_EACH_PLACE(a.length) {
        const i64x2 *entries = (const i64x2 *)a.from + line * a.length;
        const i64x2 entry = LOAD(i64x2, entries + place);
        const i64 own = place - place % a.run;
        const i64 sibling = lesser(own ^ a.run, a.length);
        i64 low = sibling;
        i64 high = lesser(sibling + a.run, a.length);
        while (low < high) {
            const i64 middle = low + (high - low) / 2;
            const i64 key = LOAD(i64, entries + middle);
            const i32 goes_before = key < entry.at[0] || (key == entry.at[0] && sibling < own);
            low = goes_before ? middle + 1 : low;
            high = goes_before ? high : middle;
        }
        PUT_ENTRY(lesser(own, sibling) + (place - own) + (low - sibling), entry)
    }
}

/* ---- The products that cuBLAS lacks: a line of `values` times one of `index` is one result ---- */

LINE_KERNEL(dot) {
    FOR_EACH_PLACE(1) {
        LINE_START(Stored, values, values)
        LINE_START(Stored, factors, index)
        LINE_START(Stored, out, out)
        Wide total = 0;
        for (i64 i = 0; i < a.length; i++) {
            total = ADD(total, MUL(VALUE_AT(i), WIDEN(LOAD(Stored, factors + i * a.index.step))));
        }
        STORE(Stored, out, NARROW(total));
    }
}
