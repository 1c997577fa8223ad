#pragma once

#include "monitor/plan/sandbox.h"
#include "policy/grant/brokered.h"

/* Makes up /etc/passwd, from which Java and ssh take the home folder. */
void brokered_users_plan(Sandbox *sandbox, BrokeredFiles *files);
