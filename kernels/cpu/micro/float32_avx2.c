#define WORD_BITS 32
#define PRODUCTS float32_avx2
#define ROWS rows_avx2

#include "kernels/cpu/micro/products.h"
#include "kernels/cpu/micro/rows.h"
