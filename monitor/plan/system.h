/* The parts of the file system that cordon makes up: /proc, /dev and the scratch folders. */
#pragma once

#include "monitor/plan/sandbox.h"

extern const char *const plan_devices[]; /* NULL-terminated */
void plan_proc(Sandbox *sandbox);
void plan_dev(Sandbox *sandbox);
void plan_scratch(Sandbox *sandbox);
