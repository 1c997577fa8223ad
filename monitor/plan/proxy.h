#pragma once

#include "monitor/plan/sandbox.h"

/* Checks the proxy's setting, and notes what it keeps cordon from holding. */
bool plan_proxy(Sandbox *sandbox);
