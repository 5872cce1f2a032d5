/* What generated kernels are written in. NVRTC reads this as CUDA C++ with no headers. The emulator
 * reads it as C, and supplies its own version of the first section and of CUDA's built-ins. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;

#define FUNCTION static __device__ __forceinline__

#ifdef __CUDACC__
#ifndef SPILLERS
#define SPILLERS ""
#endif

constexpr __device__ bool contains(const char *text, const char *word) {
    for (int matched = 0; word[matched]; matched++) {
        if (!text[matched]) {
            return false;
        }
        if (text[matched] != word[matched]) {
            text++;
            matched = -1;
        }
    }
    return true;
}

/* Asking for one block on a multiprocessor lets ptxas use every register. 0 leaves it the choice. */
#define KERNEL(name, threads, Arguments, a)                                                        \
    extern "C" __global__ void __launch_bounds__(threads, contains(SPILLERS, " " #name " "))       \
        name(const Arguments a)
#define CALLED static __device__ __noinline__
#define UNROLL _Pragma("unroll")

/* Left to itself, the compiler moves a struct of small elements piece by piece. */
template <int bytes> struct Bits {
    uint4 vectors[bytes / 16];
};
template <> struct Bits<8> {
    uint2 vector;
};
template <> struct Bits<4> {
    u32 word;
};
template <> struct Bits<2> {
    u16 word;
};
template <> struct Bits<1> {
    u8 word;
};
template <typename Type> union Moved {
    Type value;
    Bits<sizeof(Type)> bits;
};
template <typename Type> FUNCTION Type load(const void *address) {
    Moved<Type> moved;
    moved.bits = *(const Bits<sizeof(Type)> *)address;
    return moved.value;
}
template <typename Type> FUNCTION void store(void *address, Type value) {
    Moved<Type> moved;
    moved.value = value;
    *(Bits<sizeof(Type)> *)address = moved.bits;
}
#define LOAD(Type, address) load<Type>(address)
#define STORE(Type, address, value) store<Type>(address, value)
#define FAIL_ASSERTION(text) __assertfail(text, "fusec", 0, "a kernel", 1)

FUNCTION f32 from_float16(u16 bits) {
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FUNCTION u16 to_float16(f32 value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#endif

FUNCTION f32 from_bfloat16(u16 bits) {
    return __uint_as_float((u32)bits << 16);
}

FUNCTION u16 to_bfloat16(f32 value) {
#if __CUDA_ARCH__ >= 800
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    u32 bits = __float_as_uint(value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

#define round_to_float16(value) from_float16(to_float16((f32)(value)))
#define round_to_bfloat16(value) from_bfloat16(to_bfloat16((f32)(value)))

/* ---- Arguments and packs ---- */

typedef union {
    i64 integer;
    f64 real;
} Number;

typedef union {
    i32 as_i32;
    i64 as_i64;
    f32 as_f32;
    f64 as_f64;
} Cell;

typedef struct {
    i32 *fault;
    const Number *live_scalars;
    Cell *work;
    i64 parts;
} Header;

/* A recorded launch keeps its arguments for ever, so its scalars come from memory. */
#define SCALAR(index)                                                                              \
    (a.header.live_scalars ? LOAD(Number, a.header.live_scalars + index) : a.scalars[index])

#define PACK(Type, width)                                                                          \
    typedef struct {                                                                               \
        Type at[width];                                                                            \
    } Type##x##width;
#define PACKS(Type) PACK(Type, 1) PACK(Type, 2) PACK(Type, 4) PACK(Type, 8)
PACKS(u8)
PACKS(u16)
PACKS(i8)
PACKS(i16)
PACKS(i32)
PACKS(i64)
PACKS(f32)
PACKS(f64)

/* Unrolled, so that arrays indexed by `step` and `lane` are registers. */
#define STEPS(count) UNROLL for (u32 step = 0; step < count; step++)
#define LANES(count) UNROLL for (u32 lane = 0; lane < count; lane++)

/* ---- Exchanges ----
 *
 * These fold `value` over the threads whose numbers differ only in the bits from `nearest` up to,
 * but not including, `end`. Each of them folds in the same order, and so gets the same bits. */

#define FOLD_IN_WARP(Type, fold, value, nearest, end)                                              \
    UNROLL for (u32 bit = nearest; bit < end; bit *= 2) {                                          \
        const Type other = __shfl_xor_sync(0xffffffff, value, bit);                                \
        const i32 is_upper = threadIdx.x & bit;                                                    \
        value = fold(is_upper ? other : value, is_upper ? value : other);                          \
    }

#define FOLD_IN_BLOCK(Type, fold, value, nearest, end)                                             \
    do {                                                                                           \
        exchange[threadIdx.x].as_##Type = value;                                                   \
        __syncthreads();                                                                           \
        const u32 lowest = threadIdx.x & ~(end - nearest);                                         \
        value = exchange[lowest].as_##Type;                                                        \
        UNROLL for (u32 apart = nearest; apart < end; apart += nearest) {                          \
            value = fold(value, exchange[lowest + apart].as_##Type);                               \
        }                                                                                          \
        __syncthreads();                                                                           \
    } while (0)

/* ---- Primitives ---- */

#define INFINITE __uint_as_float(0x7f800000)
#define NOT_A_NUMBER __uint_as_float(0x7fc00000)
#define LEAST_i32 (-2147483647 - 1)
#define LEAST_i64 (-9223372036854775807LL - 1)
#define FAULT_ZERO_DIVISION 1
#define FAULT_INDEX 2

/* The bounds are powers of two, which every float type holds exactly. */
#define TRUNCATE(Type, value)                                                                      \
    (value >= (f32)LEAST_##Type && value < -(f32)LEAST_##Type ? (Type)value : LEAST_##Type)

/* In place of a fault's address, if the host will not wait to read it. As in PyTorch's own kernels,
 * a bad index then ends the context, and a division by zero gives any number. */
#define NOBODY_CHECKS ((i32 *)sizeof(i32))

FUNCTION i32 require(i32 ok, i32 *fault, i32 kind) {
    if (!ok && fault == NOBODY_CHECKS) {
        if (kind == FAULT_INDEX) {
            FAIL_ASSERTION("index out of range");
        }
    } else if (!ok && fault) {
        STORE(i32, fault, kind);
    }
    return ok;
}

/* The math library, for kernels that are too long to inline it. */
#define CALL_UNARY(name)                                                                           \
    CALLED f32 call_##name##f(f32 a) {                                                             \
        return name##f(a);                                                                         \
    }                                                                                              \
    CALLED f64 call_##name(f64 a) {                                                                \
        return name(a);                                                                            \
    }
#define CALL_BINARY(name)                                                                          \
    CALLED f32 call_##name##f(f32 a, f32 b) {                                                      \
        return name##f(a, b);                                                                      \
    }                                                                                              \
    CALLED f64 call_##name(f64 a, f64 b) {                                                         \
        return name(a, b);                                                                         \
    }
CALL_UNARY(sqrt) CALL_UNARY(exp) CALL_UNARY(exp2) CALL_UNARY(expm1) CALL_UNARY(log) CALL_UNARY(log2)
CALL_UNARY(log1p) CALL_UNARY(sin) CALL_UNARY(cos) CALL_UNARY(tanh) CALL_UNARY(erf)
CALL_BINARY(fmod) CALL_BINARY(pow)

#define ORDERED_PRIMITIVES(Type)                                                                   \
    FUNCTION Type minimum_##Type(Type a, Type b) {                                                 \
        return a <= b || a != a ? a : b;                                                           \
    }                                                                                              \
    FUNCTION Type maximum_##Type(Type a, Type b) {                                                 \
        return a >= b || a != a ? a : b;                                                           \
    }

#define INTEGER_PRIMITIVES(Type, Unsigned)                                                         \
    ORDERED_PRIMITIVES(Type)                                                                       \
    FUNCTION Type add_##Type(Type a, Type b) {                                                     \
        return (Type)((Unsigned)a + (Unsigned)b);                                                  \
    }                                                                                              \
    FUNCTION Type sub_##Type(Type a, Type b) {                                                     \
        return (Type)((Unsigned)a - (Unsigned)b);                                                  \
    }                                                                                              \
    FUNCTION Type mul_##Type(Type a, Type b) {                                                     \
        return (Type)((Unsigned)a * (Unsigned)b);                                                  \
    }                                                                                              \
    FUNCTION Type neg_##Type(Type a) {                                                             \
        return sub_##Type(0, a);                                                                   \
    }                                                                                              \
    FUNCTION Type abs_##Type(Type a) {                                                             \
        return a < 0 ? neg_##Type(a) : a;                                                          \
    }                                                                                              \
    FUNCTION Type trunc_divide_##Type(Type a, Type b, i32 *fault) {                                \
        return require(b != 0, fault, FAULT_ZERO_DIVISION) && b != -1 ? a / b : neg_##Type(a);     \
    }                                                                                              \
    FUNCTION Type fmod_##Type(Type a, Type b, i32 *fault) {                                        \
        return require(b != 0, fault, FAULT_ZERO_DIVISION) && b != -1 ? a % b : 0;                 \
    }                                                                                              \
    FUNCTION Type floor_divide_##Type(Type a, Type b, i32 *fault) {                                \
        const Type rest = fmod_##Type(a, b, fault);                                                \
        return trunc_divide_##Type(a, b, fault) - (rest != 0 && (rest < 0) != (b < 0));            \
    }                                                                                              \
    FUNCTION Type remainder_##Type(Type a, Type b, i32 *fault) {                                   \
        const Type rest = fmod_##Type(a, b, fault);                                                \
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;                               \
    }                                                                                              \
    FUNCTION Type pow_##Type(Type base, Type exponent) {                                           \
        Type power = exponent >= 0 || base == 1 || base == -1;                                     \
        for (Unsigned bits = exponent; bits; bits >>= 1) {                                         \
            power = bits & 1 ? mul_##Type(power, base) : power;                                    \
            base = mul_##Type(base, base);                                                         \
        }                                                                                          \
        return power;                                                                              \
    }

/* `suffix` is that of the type's math functions. */
#define FLOAT_PRIMITIVES(Type, suffix, digits)                                                     \
    ORDERED_PRIMITIVES(Type)                                                                       \
    FUNCTION Type add_##Type(Type a, Type b) {                                                     \
        return a + b;                                                                              \
    }                                                                                              \
    FUNCTION Type mul_##Type(Type a, Type b) {                                                     \
        return a * b;                                                                              \
    }                                                                                              \
    FUNCTION Type neg_##Type(Type a) {                                                             \
        return -a;                                                                                 \
    }                                                                                              \
    FUNCTION Type remainder_##Type(Type a, Type b) {                                               \
        const Type rest = call_fmod##suffix(a, b);                                                 \
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;                               \
    }                                                                                              \
    FUNCTION Type floor_divide_##Type(Type a, Type b) {                                            \
        if (b == 0) {                                                                              \
            return a / b;                                                                          \
        }                                                                                          \
        const Type rest = call_fmod##suffix(a, b);                                                 \
        const Type quotient = (a - rest) / b - (Type)(rest != 0 && (rest < 0) != (b < 0));         \
        if (quotient == 0) {                                                                       \
            return copysign##suffix((Type)0, a / b);                                               \
        }                                                                                          \
        const Type below = floor##suffix(quotient);                                                \
        return quotient - below > (Type)0.5 ? below + 1 : below;                                   \
    }                                                                                              \
    FUNCTION Type uniform_##Type(i64 key, i64 index) {                                             \
        return (Type)(random_bits(key, index) >> (64 - digits)) / (Type)(1ULL << digits);          \
    }

FUNCTION u64 random_bits(u64 key, u64 index) {
    u64 z = key + (index + 1) * 0x9e3779b97f4a7c15ULL;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}

INTEGER_PRIMITIVES(i32, u32)
INTEGER_PRIMITIVES(i64, u64)
FLOAT_PRIMITIVES(f32, f, 24)
FLOAT_PRIMITIVES(f64, , 53)
