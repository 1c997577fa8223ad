/* With namespaces, root's command appears as another user. Here it stays uid 0, though with no
 * capability, so the programs that will not stay root are told another uid. Nothing else
 * changes: the kernel judges them as before. */
#pragma once

#include "broker/call.h"

/* From then on a stat may need its answer. */
bool not_root_has_told_any(void);
/* -ENOSYS if it leaves the call to the other handlers. */
int not_root_handle(const Call *call, int number);
