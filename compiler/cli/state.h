/* Finds the tensors that a program holds, and names each by the path that leads to it. */
#pragma once

#include "compiler/lang/interpreter.h"

typedef struct {
    const char *name; /* such as "layers.0.weight" */
    Tensor *tensor;   /* retained */
} NamedTensor;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    ARRAY(NamedTensor) all;
} NamedTensors;

/* Adds those in the value, through containers and closures of any depth. */
void state_find_in(Value value, const char *name, NamedTensors *found);

/* Adds those that the globals lead to. Each `.grad` comes after its tensor. */
void state_find(const Interpreter *interpreter, NamedTensors *found);

/* Adds, once each, those of them that are leaves and require gradients. */
void state_find_trained(const Interpreter *interpreter, NamedTensors *found);

void named_tensors_free(NamedTensors *tensors);
