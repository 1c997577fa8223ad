/* The paths that a skill was handed as arguments, which `fs_args` declares without their names. */
#pragma once

#include "monitor/trace/state.h"

typedef struct {
    int64_t fs_args; /* the value that stands for them */
    Strings paths;   /* real */
    Strings links;   /* on the way to those */
    Strings folders; /* of outputs, to be declared beside `fs_args: read` */
} Inputs;

Inputs inputs_find(const Tracer *tracer);
/* Whether this is an output that is named after an input, and so will be new for the next one. */
bool inputs_name_output(const Inputs *inputs, const Use *use);
bool inputs_cover(const Inputs *inputs, const Use *use);
