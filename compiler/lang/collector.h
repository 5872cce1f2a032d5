/* Frees the objects that only refer to each other, which counting references cannot. */
#pragma once

#include "compiler/lang/value.h"

void heap_init(ObjectHeap *heap);
void heap_collect(ObjectHeap *heap);
