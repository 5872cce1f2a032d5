/* Compiles and launches generated kernels. A kernel is compiled for the tiling of its typical
 * sizes, unless they are 0, and for any other when a launch first needs it. */
#pragma once

#include "kernels/cuda/emit/recipe.h"
#include "kernels/cuda/modules.h"
#include "kernels/cuda/queue.h"

bool launch_prepare(Modules *modules, Recipe *const *recipes, size_t count, Phase *phase,
                    Error *error);

bool launch_recipe(Queue *queue, Modules *modules, Recipe *recipe, const Launch *launch,
                   Error *error);
