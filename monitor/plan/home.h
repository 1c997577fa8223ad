/* The private home, and the links that make granted paths under the real home appear in it. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Sorted. Each is named as if the home were the folder `home`. */
ScratchLinks home_links(const Grant *grant);
/* May change `sandbox->home`, to a kept home or the real one. */
void plan_home_links(Sandbox *sandbox);
