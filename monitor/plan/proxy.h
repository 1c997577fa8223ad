#pragma once

#include "policy/grant/grant.h"

/* Checks the proxy's setting, and adds to a sandbox's lists what it keeps cordon from holding. */
bool plan_proxy(const Grant *grant, Strings *unenforced, Strings *weaknesses);
