/* `explain` takes a run through the same code as far as that changes nothing. */
#pragma once

#include "monitor/run/run.h"

/* Its outcome has an error if the run would be refused, and it has no grant if even that fails. */
const Run *run_rehearse(const Options *options);
