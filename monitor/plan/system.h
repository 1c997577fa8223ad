/* The parts of the file system that cordon makes up: /proc, /dev, the scratch folders and /etc. */
#pragma once

#include "monitor/plan/sandbox.h"

extern const char *const plan_devices[]; /* NULL-terminated */
bool plan_proc(Sandbox *sandbox);
void plan_dev(Sandbox *sandbox);
void plan_scratch(Sandbox *sandbox);
void plan_etc(Sandbox *sandbox);
