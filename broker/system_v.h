/* System V IPC among the command's own processes. The broker makes each object with no key, and
 * keeps the keys itself. A call on one continues: its id is in a register, which cannot change. */
#pragma once

#include "broker/call.h"

/* In init, before the broker is forked and after it has gone. The two share the list of objects, so
 * that they are removed however the broker ends. The first reports through errno. */
bool system_v_begin(void);
void system_v_remove_all(void);

/* -ENOSYS if `number` is not one of its calls. */
int system_v_handle(const Call *call, int number);
