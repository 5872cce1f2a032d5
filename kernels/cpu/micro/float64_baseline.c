#define WORD_BITS 64
#define PRODUCTS float64_baseline

#include "kernels/cpu/micro/products.h"
