/* The private home, and the links that make granted paths under the real home appear in it. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Sorted. Each is named as if the home were the folder `home`. */
ScratchLinks home_links(const Grant *grant);
void plan_home_links(Sandbox *sandbox);
