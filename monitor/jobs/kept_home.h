/* Private homes that outlast a run. In the state folder, homes/NAME holds `home` itself and a
 * record of the links that cordon made in it. Commands write there, so no link in it is ever
 * followed. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Makes the grant's home, if it names one, with its links. It is held until this process ends. */
bool kept_home_open(SandboxNeeds *needs);
/* Puts a link back in place of the file that the command saved over it. */
bool kept_home_restore_link(const KeptHome *home, const ScratchLink *link);
/* Fails if there is none of that name, or a run is using it. */
bool kept_home_remove(const char *name);
