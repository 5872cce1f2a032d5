#define WORD_BITS 32
#define PRODUCTS float32_avx512
#define ROWS rows_avx512

#include "kernels/cpu/micro/products.h"
#include "kernels/cpu/micro/rows.h"
