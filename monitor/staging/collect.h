/* From a stage to the list of what the command changed, each change judged by the grant. The cost
 * is that of the changes, whatever the size of the tree. */
#pragma once

#include "monitor/staging/stage.h"
#include "monitor/writes/change.h"

/* A change to something that another program has changed during the run gets a refusal. */
bool collect_changes(Stage *stage, const Grant *grant, int store, Changes *changes);
