/* The files of /etc that cordon makes up, or adapts where the grant shows the host's. */
#pragma once

#include "monitor/plan/sandbox.h"

void plan_etc(Sandbox *sandbox);
