/* OpenBLAS, loaded at run time for the life of the process.
 *
 * It starts no threads of its own, unless the process has loaded it already. */
#pragma once

#include "base/error.h"

enum {
    CBLAS_ROW_MAJOR = 101,
    CBLAS_PLAIN = 111,
    CBLAS_TRANSPOSED = 112,
};

typedef void (*Sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int,
                      float, float *, int);
typedef void (*Dgemm)(int, int, int, int, int, int, double, const double *, int, const double *,
                      int, double, double *, int);
typedef void (*Sgemv)(int, int, int, int, float, const float *, int, const float *, int, float,
                      float *, int);
typedef void (*Dgemv)(int, int, int, int, double, const double *, int, const double *, int, double,
                      double *, int);

typedef struct {
    void *library; /* NULL until loaded */
    Sgemm sgemm;
    Dgemm dgemm;
    Sgemv sgemv;
    Dgemv dgemv;
    int max_threads; /* that may be inside the library at once */
} Blas;

/* Prepares for calls from up to `thread_count` threads. */
bool blas_load(Blas *blas, int thread_count, Error *error);

/* These enclose each product. Where `max_threads` is a real limit, devices take turns. A fork in
 * another thread waits until no product is in progress. */
void blas_enter(const Blas *blas);
void blas_leave(void);

/* Left to itself, OpenBLAS goes by the processor's model number. On a model that it does not know,
 * release 0.3.21 falls back to the kernels of a Pentium 4, which are five times slower. Only this
 * variable overrides that, and the environment belongs to `main`. */
#define BLAS_CORE_VARIABLE "OPENBLAS_CORETYPE"

/* The value that suits this processor, or NULL if OpenBLAS's own choice will do. */
const char *blas_best_core(void);
