#define WORD_BITS 64
#define PRODUCTS float64_avx512

#include "kernels/cpu/micro/products.h"
