/* OpenBLAS, loaded at run time for the life of the process.
 *
 * It is kept to one thread, and told which of its kernels suit the processor unless the user has
 * set $OPENBLAS_CORETYPE. The environment is left as it was found. */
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
