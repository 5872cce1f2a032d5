/* CUDA's built-ins in C. This follows boundary.h and precedes the source of a module. */

static Processor *processor;

#define threadIdx (processor->thread)
#define blockIdx (processor->block)
#define blockDim (processor->block_size)
#define gridDim (processor->grid_size)

#define __device__
#define __forceinline__ inline
#define CALLED static inline
#define UNROLL

/* Blocks run one after another, so they can use the same memory. */
#define __shared__ static __attribute__((section("shared_memory")))
__shared__ __attribute__((used)) char shared_memory_exists;
extern char __start_shared_memory[] __attribute__((visibility("hidden")));
extern char __stop_shared_memory[] __attribute__((visibility("hidden")));

#define KERNEL(name, threads, Arguments, a)                                                        \
    static void name##_body(const Arguments a);                                                    \
    static void name##_run(Processor *running, const void *arguments) {                            \
        processor = running;                                                                       \
        name##_body(*(const Arguments *)arguments);                                                \
    }                                                                                              \
    const Entry name = {#name,   name##_run,            sizeof(Arguments),                         \
                        threads, __start_shared_memory, __stop_shared_memory};                     \
    static void name##_body(const Arguments a)

#define LOAD(Type, address) (*(Type *)processor->reach(processor, address, sizeof(Type), "reads"))
#define STORE(Type, address, value)                                                                \
    (*(Type *)processor->reach(processor, address, sizeof(Type), "writes") = (value))

#define FAIL_ASSERTION(text) processor->fail(processor, text)

#define __syncthreads() processor->barrier(processor, __COUNTER__)

#define __shfl_xor_sync(mask, value, flipped_bits)                                                 \
    ({                                                                                             \
        union {                                                                                    \
            unsigned long long bits;                                                               \
            __typeof__((value) + 0) typed;                                                         \
        } moved = {0};                                                                             \
        moved.typed = (value);                                                                     \
        moved.bits = processor->shuffle(processor, __COUNTER__, mask, moved.bits, flipped_bits);   \
        moved.typed;                                                                               \
    })

/* Modules are compiled with -fsanitize=bounds, which calls this for an index outside its array. */
__attribute__((visibility("hidden"))) void __ubsan_handle_out_of_bounds(void *site, void *index) {
    processor->overrun(processor);
}

#define REINTERPRET(From, To, value)                                                               \
    ((union {                                                                                      \
         From from;                                                                                \
         To to;                                                                                    \
     }){value}                                                                                     \
         .to)
#define __uint_as_float(value) REINTERPRET(unsigned, float, value)
#define __float_as_uint(value) REINTERPRET(float, unsigned, value)
#define __double_as_longlong(value) REINTERPRET(double, long long, value)

#define from_float16(bits) processor->from_half(bits)
#define to_float16(value) processor->to_half(value)

#define UNARY(name)                                                                                \
    double name(double);                                                                           \
    float name##f(float);
#define BINARY(name)                                                                               \
    double name(double, double);                                                                   \
    float name##f(float, float);
UNARY(fabs) UNARY(sqrt) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tanh) UNARY(erf) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(trunc)
BINARY(fmod) BINARY(pow) BINARY(copysign)

#line 1
