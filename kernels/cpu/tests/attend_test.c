/* Attention against its definition, worked out in float64 for one query at a time. */
#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/memory.h"
#include "kernels/cpu/device.h"
#include "kernels/tests/interpreter.h"

#include "base/tests/testing.h"

typedef enum {
    MASK_NONE,
    MASK_CAUSAL,
    MASK_PADDING, /* one row for every query */
    MASK_RAGGED,  /* a row for each, and the first hides every key */
    MASK_KIND_COUNT,
} MaskKind;

typedef struct {
    int64_t batch, heads, key_heads, queries, keys, features;
} Shape;

/* Positions lie outside heads, as they do after a projection. A salt of 0 gives zeros. */
static Strided make(Arena *arena, const Shape *shape, int64_t heads, int64_t rows, int64_t length,
                    int salt) {
    int64_t count = shape->batch * heads * rows * length;
    float *data = ARENA_ARRAY(arena, float, (size_t)count);
    for (int64_t i = 0; salt && i < count; i++) {
        data[i] = (float)(primitive_random_bits(salt, i) % 2001) / 1000 - 1;
    }
    return (Strided){data, {heads * rows * length, length, heads * length, 1}};
}

static float *row_of(const Strided *tensor, int64_t batch, int64_t head, int64_t row) {
    return (float *)tensor->data + batch * tensor->strides[0] + head * tensor->strides[1] +
           row * tensor->strides[2];
}

static Strided make_mask(Arena *arena, const Shape *shape, MaskKind kind) {
    Strided mask = make(arena, shape, 1, shape->queries, shape->keys, 5);
    for (int64_t row = 0; row < shape->batch * shape->queries; row++) {
        int64_t visible = (row * 37 + (kind == MASK_PADDING ? shape->keys / 2 : 0)) % shape->keys;
        for (int64_t key = 0; key < shape->keys; key++) {
            if (key >= visible || key % 11 == 3) {
                ((float *)mask.data)[row * shape->keys + key] = -INFINITY;
            }
        }
    }
    mask.strides[1] = 0;
    mask.strides[2] *= kind == MASK_RAGGED;
    return mask;
}

static double dot(const float *a, const float *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += (double)a[i] * b[i];
    }
    return sum;
}

static void add_scaled(float *to, const float *from, double factor, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        to[i] += (float)(factor * from[i]);
    }
}

/* Fills in a query's share of everything that the two passes write. */
static void solve_query(const Attention *problem, const Strided *result, int64_t number,
                        double *weights) {
    int64_t query = number % problem->queries;
    int64_t head = number / problem->queries % problem->heads;
    int64_t batch = number / problem->queries / problem->heads;
    int64_t shared = head / (problem->heads / problem->key_heads);
    int64_t features = problem->features;
    const float *asking = row_of(&problem->query, batch, head, query);
    const float *gradient = row_of(&problem->out, batch, head, query);
    float *out = row_of(result, batch, head, query);
    double total = 0;
    for (int64_t key = 0; key < problem->keys; key++) {
        double score = dot(asking, row_of(&problem->key, batch, shared, key), features);
        double bias = problem->mask.data ? row_of(&problem->mask, batch, head, query)[key] : 0;
        weights[key] = problem->is_causal && key > query ? 0 : exp(score * problem->scale + bias);
        total += weights[key];
    }
    for (int64_t key = 0; key < problem->keys; key++) {
        weights[key] /= total ? total : 1;
        add_scaled(out, row_of(&problem->value, batch, shared, key), weights[key], features);
    }
    double expected = dot(out, gradient, features);
    *row_of(&problem->expectations, batch, head, query) = (float)expected;
    for (int64_t key = 0; key < problem->keys; key++) {
        double pull = dot(gradient, row_of(&problem->value, batch, shared, key), features);
        double slope = weights[key] * (pull - expected) * problem->scale;
        add_scaled(row_of(&problem->value_gradient, batch, head, key), gradient, weights[key],
                   features);
        add_scaled(row_of(&problem->key_gradient, batch, head, key), asking, slope, features);
        add_scaled(row_of(&problem->query_gradient, batch, head, query),
                   row_of(&problem->key, batch, shared, key), slope, features);
    }
}

static void expect_close(const char *name, const Shape *shape, Strided found, Strided wanted) {
    for (int64_t i = 0; i < shape->batch * found.strides[0]; i++) {
        float value = ((float *)found.data)[i];
        float right = ((float *)wanted.data)[i];
        if (!(fabsf(value - right) <= 1e-5F * (1 + fabsf(right)))) {
            fail_msg("%s, with %d keys: element %d is %g, not %g", name, (int)shape->keys, (int)i,
                     value, right);
        }
    }
}

static void add_gradients(Arena *arena, const Shape *shape, Attention *problem, int salt) {
    int64_t features = shape->features;
    problem->query_gradient = make(arena, shape, shape->heads, shape->queries, features, salt);
    problem->key_gradient = make(arena, shape, shape->heads, shape->keys, features, salt);
    problem->value_gradient = make(arena, shape, shape->heads, shape->keys, features, salt);
}

static void check(Device *device, const Shape *shape, MaskKind kind) {
    Arena arena = {0};
    int64_t features = shape->features;
    Attention forward = {shape->batch,
                         shape->heads,
                         shape->key_heads,
                         shape->queries,
                         shape->keys,
                         features,
                         .scale = 0.4F,
                         .is_causal = kind == MASK_CAUSAL,
                         .query = make(&arena, shape, shape->heads, shape->queries, features, 1),
                         .key = make(&arena, shape, shape->key_heads, shape->keys, features, 2),
                         .value = make(&arena, shape, shape->key_heads, shape->keys, features, 3),
                         .mask = kind > MASK_CAUSAL ? make_mask(&arena, shape, kind) : (Strided){0},
                         .out = make(&arena, shape, shape->heads, shape->queries, features, 6),
                         .log_totals = make(&arena, shape, shape->heads, shape->queries, 1, 6)};
    Attention wanted = forward;
    wanted.out = make(&arena, shape, shape->heads, shape->queries, features, 4);
    wanted.expectations = make(&arena, shape, shape->heads, shape->queries, 1, 0);
    Attention backward = wanted;
    add_gradients(&arena, shape, &wanted, 0);
    add_gradients(&arena, shape, &backward, 6);
    Strided result = make(&arena, shape, shape->heads, shape->queries, features, 0);
    double *weights = ARENA_ARRAY(&arena, double, (size_t)shape->keys);
    for (int64_t i = 0; i < shape->batch * shape->heads * shape->queries; i++) {
        solve_query(&wanted, &result, i, weights);
    }

    Error error;
    assert_true(device->methods->attend(device, &forward, &error));
    expect_close("the result", shape, forward.out, result);
    assert_true(device->methods->attend(device, &backward, &error));
    expect_close("the query's gradient", shape, backward.query_gradient, wanted.query_gradient);
    expect_close("the key's gradient", shape, backward.key_gradient, wanted.key_gradient);
    expect_close("the value's gradient", shape, backward.value_gradient, wanted.value_gradient);
    arena_release(&arena);
}

/* The state names the instruction set. */
static void both_passes_follow_the_definition(void **state) {
    static const Shape shapes[] = {
        {1, 1, 1, 1, 1, 1},     {2, 4, 2, 7, 13, 5},   {1, 2, 1, 1, 530, 70},
        {1, 1, 1, 110, 600, 8}, {2, 2, 2, 99, 33, 16},
    };
    setenv("FUSEC_CPU_ISA", *state, true);
    Device *device = cpu_device_open(NULL);
    device->thread_count = 3;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (MaskKind kind = MASK_NONE; kind < MASK_KIND_COUNT; kind++) {
            check(device, &shapes[i], kind);
        }
    }
    device->methods->close(device);
    unsetenv("FUSEC_CPU_ISA");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(both_passes_follow_the_definition, "baseline"),
        cmocka_unit_test_prestate(both_passes_follow_the_definition, "avx2"),
        cmocka_unit_test_prestate(both_passes_follow_the_definition, "avx512"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
