/* A run's dealings with the user's files: targets, masks, and what becomes of its writes. */
#pragma once

#include "monitor/run/run.h"

/* Before the sandbox is planned, once it is ready, and once it has ended. */
bool writes_open(Run *run);
bool writes_begin(Run *run);
void writes_finish(Run *run);
