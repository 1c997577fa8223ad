/* The modes of the folders that cordon makes on the way to something. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Each gets that of the host's folder which it stands for: gpg, ssh and others check them. */
void plan_modes(Sandbox *sandbox);
