/* Convolutions of small whole numbers, whose sums are exact in any order and by any method. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "kernels/cpu/device.h"
#include "kernels/tests/interpreter.h"

#include "base/tests/testing.h"

typedef struct {
    const char *why;
    int64_t batch, groups, in_channels, out_channels;
    int64_t sizes[SPACE_DIMS];
    int64_t kernel[SPACE_DIMS];
    Window window;
} Geometry;

static int64_t volume(const int64_t *sizes) {
    return sizes[0] * sizes[1] * sizes[2];
}

static float *small_numbers(int64_t count) {
    float *numbers = NEW_ARRAY(float, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = (float)(primitive_random_bits(count, i) % 7) - 3;
    }
    return numbers;
}

static void fill_images(Images *images, int64_t batch, bool channels_last) {
    int64_t pixel = channels_last ? images->channels : 1;
    int64_t pixels = volume(images->sizes);
    images->tensor =
        (Strided){small_numbers(batch * images->channels * pixels),
                  {images->channels * pixels, channels_last ? 1 : pixels,
                   pixel * images->sizes[1] * images->sizes[2], pixel * images->sizes[2], pixel}};
}

static int64_t weight_count(const Convolution *convolution) {
    return convolution->output.channels * convolution->input.channels / convolution->groups *
           volume(convolution->kernel);
}

static Convolution make(const Geometry *geometry, Unknown unknown, bool channels_last) {
    Convolution made = {unknown,
                        geometry->batch,
                        geometry->groups,
                        .window = geometry->window,
                        .input.channels = geometry->in_channels,
                        .output.channels = geometry->out_channels};
    for (int dim = 0; dim < SPACE_DIMS; dim++) {
        int64_t reach = (geometry->kernel[dim] - 1) * made.window.dilation[dim];
        int64_t padded = geometry->sizes[dim] + 2L * made.window.padding[dim];
        made.kernel[dim] = geometry->kernel[dim];
        made.input.sizes[dim] = geometry->sizes[dim];
        made.output.sizes[dim] = (padded - reach - 1) / made.window.stride[dim] + 1;
    }
    fill_images(&made.input, made.batch, channels_last || unknown == UNKNOWN_INPUT);
    fill_images(&made.output, made.batch, channels_last || unknown == UNKNOWN_OUTPUT);
    made.weights = small_numbers(weight_count(&made));
    return made;
}

/* Where an output pixel and a tap meet the images, or false in the padding. */
static bool locate(const Convolution *convolution, int64_t pixel, int64_t tap, int64_t *input,
                   int64_t *output) {
    bool is_inside = true;
    *input = *output = 0;
    for (int dim = SPACE_DIMS - 1; dim >= 0; dim--) {
        const Window *window = &convolution->window;
        int64_t position = pixel % convolution->output.sizes[dim];
        int64_t source = position * window->stride[dim] - window->padding[dim] +
                         tap % convolution->kernel[dim] * window->dilation[dim];
        is_inside &= source >= 0 && source < convolution->input.sizes[dim];
        *input += source * convolution->input.tensor.strides[2 + dim];
        *output += position * convolution->output.tensor.strides[2 + dim];
        pixel /= convolution->output.sizes[dim];
        tap /= convolution->kernel[dim];
    }
    *input += pixel * convolution->input.tensor.strides[0];
    *output += pixel * convolution->output.tensor.strides[0];
    return is_inside;
}

/* Adds to the unknown's element the product of the other two, for every pair of channels. */
static void add_terms(const Convolution *convolution, int64_t pixel, int64_t tap, float *sums) {
    int64_t first_input;
    int64_t first_output;
    if (!locate(convolution, pixel, tap, &first_input, &first_output)) {
        return;
    }
    int64_t sources = convolution->input.channels / convolution->groups;
    int64_t per_group = convolution->output.channels / convolution->groups;
    const float *data[] = {convolution->output.tensor.data, convolution->input.tensor.data,
                           convolution->weights};
    int unknown = (int)convolution->unknown;
    int one = (unknown + 1) % 3;
    int other = (unknown + 2) % 3;
    for (int64_t out = 0; out < convolution->output.channels; out++) {
        for (int64_t source = 0; source < sources; source++) {
            int64_t channel = out / per_group * sources + source;
            int64_t at[] = {first_output + out * convolution->output.tensor.strides[1],
                            first_input + channel * convolution->input.tensor.strides[1],
                            (out * sources + source) * volume(convolution->kernel) + tap};
            sums[at[unknown]] += data[one][at[one]] * data[other][at[other]];
        }
    }
}

static void check_and_free(Device *device, const Convolution *convolution, const char *why) {
    int64_t pixels = convolution->batch * volume(convolution->output.sizes);
    int64_t counts[] = {pixels * convolution->output.channels,
                        convolution->batch * convolution->input.tensor.strides[0],
                        weight_count(convolution)};
    float *data[] = {convolution->output.tensor.data, convolution->input.tensor.data,
                     convolution->weights};
    float *wanted = NEW_ARRAY(float, (size_t)counts[convolution->unknown]);
    for (int64_t i = 0; i < pixels * volume(convolution->kernel); i++) {
        add_terms(convolution, i % pixels, i / pixels, wanted);
    }
    Error error;
    assert_true(device->methods->convolve(device, convolution, &error));
    for (int64_t i = 0; i < counts[convolution->unknown]; i++) {
        float found = data[convolution->unknown][i];
        if (found != wanted[i] && !(isnan(found) && isnan(wanted[i]))) {
            fail_msg("%s: element %d of unknown %d is %g, not %g", why, (int)i,
                     convolution->unknown, found, wanted[i]);
        }
    }
    free(wanted);
    for (size_t i = 0; i < COUNT(data); i++) {
        free(data[i]);
    }
}

#define ONES                                                                                       \
    { 1, 1, 1 }
#define SAME                                                                                       \
    { ONES, {0, 1, 1}, ONES }

static const Geometry geometries[] = {
    {"few channels", 2, 1, 3, 20, {1, 13, 12}, {1, 7, 7}, {{1, 2, 2}, {0, 3, 3}, ONES}},
    {"one tap", 2, 1, 40, 70, {1, 5, 4}, ONES, {ONES, {0}, ONES}},
    {"a stride past the taps", 1, 1, 9, 5, {1, 8, 9}, {1, 1, 2}, {{1, 2, 3}, {0}, ONES}},
    {"groups", 2, 3, 6, 21, {1, 6, 7}, {1, 3, 2}, {{1, 2, 1}, {0, 2, 0}, {1, 1, 2}}},
    {"depthwise", 3, 19, 19, 19, {1, 9, 11}, {1, 5, 5}, {ONES, {0, 2, 2}, ONES}},
    {"depthwise with a stride", 1, 8, 8, 8, {1, 7, 7}, {1, 3, 3}, {{1, 2, 2}, {0, 1, 1}, ONES}},
    {"three dimensions", 1, 1, 4, 5, {4, 5, 3}, {2, 3, 2}, {{2, 1, 1}, ONES, ONES}},
    {"one dimension, and deep", 1, 1, 300, 4, {1, 1, 12}, {1, 1, 5}, {ONES, {0}, {1, 1, 2}}},
    {"quads at odd edges", 2, 1, 35, 70, {1, 7, 9}, {1, 3, 3}, SAME},
    {"quads without padding", 1, 2, 64, 66, {2, 11, 8}, {1, 3, 3}, {ONES, {0}, ONES}},
    {"quads in several blocks of depth", 1, 1, 150, 32, {1, 8, 8}, {1, 3, 3}, SAME},
    {"quads of a dilation", 1, 1, 32, 32, {1, 15, 15}, {1, 3, 3}, {{1, 2, 2}, ONES, {1, 2, 2}}},
};

/* The state names the instruction set. */
static void each_unknown_is_exact(void **state) {
    setenv("FUSEC_CPU_ISA", *state, true);
    Device *device = cpu_device_open(NULL);
    device->thread_count = 3;
    for (size_t i = 0; i < COUNT(geometries); i++) {
        for (int variant = 0; variant < 6; variant++) {
            Convolution convolution = make(&geometries[i], (Unknown)(variant % 3), variant >= 3);
            check_and_free(device, &convolution, geometries[i].why);
        }
    }
    device->methods->close(device);
    unsetenv("FUSEC_CPU_ISA");
}

static void an_infinity_stays_one(void **state) {
    (void)state;
    Device *device = cpu_device_open(NULL);
    const Geometry quads = {"an infinity", 1, 1, 32, 32, {1, 8, 8}, {1, 3, 3}, SAME};
    for (Unknown unknown = UNKNOWN_OUTPUT; unknown <= UNKNOWN_WEIGHTS; unknown++) {
        Convolution convolution = make(&quads, unknown, false);
        Images *given = unknown == UNKNOWN_INPUT ? &convolution.output : &convolution.input;
        ((float *)given->tensor.data)[27] = INFINITY;
        check_and_free(device, &convolution, quads.why);
    }
    device->methods->close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(each_unknown_is_exact, "baseline"),
        cmocka_unit_test_prestate(each_unknown_is_exact, "avx2"),
        cmocka_unit_test_prestate(each_unknown_is_exact, "avx512"),
        cmocka_unit_test(an_infinity_stays_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
