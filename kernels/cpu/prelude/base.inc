/* What every file of generated kernels starts with. See kernels/cpu/prelude.h for the rest.
 *
 * A vector type ends in its width. v has as many lanes as a register of up to 256 bits has floats,
 * and h half as many, which is all that 64-bit elements can have. z has 16 lanes with AVX-512, and
 * is otherwise the same as v. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#if __AVX2__
#define LANES_v 8
#define LANES_h 4
#define EACH_v(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)
#define EACH_h(F) F(0), F(1), F(2), F(3)
#else
#define LANES_v 4
#define LANES_h 2
#define EACH_v(F) F(0), F(1), F(2), F(3)
#define EACH_h(F) F(0), F(1)
#endif

#if __AVX512F__
#define LANES_z 16
#define EACH_z(F) EACH_v(F), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15)
#else
#define LANES_z LANES_v
#define EACH_z EACH_v
#endif

#define VECTOR(type, lanes) type __attribute__((vector_size(sizeof(type) * (lanes))))
typedef VECTOR(f32, LANES_z) f32z;
typedef VECTOR(i32, LANES_z) i32z;
typedef VECTOR(u32, LANES_z) u32z;
typedef VECTOR(f32, LANES_v) f32v;
typedef VECTOR(i32, LANES_v) i32v;
typedef VECTOR(u32, LANES_v) u32v;
typedef VECTOR(f32, LANES_h) f32h;
typedef VECTOR(i32, LANES_h) i32h;
typedef VECTOR(u32, LANES_h) u32h;
typedef VECTOR(f64, LANES_h) f64h;
typedef VECTOR(i64, LANES_h) i64h;
typedef VECTOR(u64, LANES_h) u64h;
typedef VECTOR(short, 8) i16x8;
typedef VECTOR(short, 16) i16x16;
typedef VECTOR(i32, 4) i32x4;

/* A true lane has all its bits set. */
typedef i32z boolz;
typedef i32v boolv;
typedef i64h boolh;

typedef union {
    i64 integer;
    f64 real;
} Number;

typedef struct {
    void *data;
    i64 strides[8];
} SlotView;

typedef struct {
    void *const *buffers;
    const i64 *sizes;
    const Number *scalars;
    const SlotView *slots;
    u64 stream_mask;
    i64 begin[8];
    i64 end[8];
} Box;

/* Inlining takes most of the C compiler's time, so only HOT functions inline the BULKY ones. */
#define SMALL static inline __attribute__((always_inline))
#define BULKY static
#define RARE static __attribute__((noinline, cold))
#define HOT __attribute__((flatten))

#define CONVERT __builtin_convertvector
#define INFINITY __builtin_inf()
#define NAN __builtin_nan("")
#ifndef __has_builtin
#define __has_builtin(name) 0
#endif

/* Of the copies in an unrolled loop, only those that start a cache line fetch one. */
#define PREFETCH(address, copy) \
    ((copy) * LANES * sizeof *(address) % 64 ? (void)0 : __builtin_prefetch(address))

/* An x86 store that goes past the cache. `to` is aligned to the vector's size. */
#define BYPASS(to, vector) \
    __asm__("vmovntps %1, %0" : "=m"(*(char(*)[sizeof(vector)])(to)) : "v"(vector))

/* For AVX-512's masked moves: a bit for each of the first `count` lanes. */
#define LIVE_BITS(count) ((u16)((1u << least(count, 16)) - 1))

/* The number of elements before the next cache line, or 0 if stores are not to be streamed. */
#define LEAD(address, mask) (~(mask) ? (i64)(-(u64)(address) % 64 / sizeof *(address)) : 0)

SMALL i64 least(i64 a, i64 b) {
    return a < b ? a : b;
}

