/* The links that make granted paths under the real home appear in the private one. */
#pragma once

#include "monitor/plan/sandbox.h"

void plan_home_links(Sandbox *sandbox);
