/* A call that a filter refuses never reaches a listener. So a traced command gets one filter that
 * reports all that its lists would refuse, and the monitor answers with the lists' own errno. Only
 * registers are judged, which the command cannot change meanwhile, and without the monitor such a
 * call fails with ENOSYS. */
#pragma once

#include <linux/seccomp.h>

#include "base/confine.h"
#include "monitor/plan/sandbox.h"

typedef VEC(Filter) Filters;

/* A missing argument is hidden by tracing that reports nothing (monitor/trace/absent.h), unless the
 * command may want the kernel's one listener. */
bool trace_filter_is_wanted(const Sandbox *sandbox);
bool trace_filter_can_stand_in(const Sandbox *sandbox);
/* The command's lists, in the order of loading, less those that the kernel is to apply itself. The
 * broker's is always among them, since it needs the listener. */
Filters trace_filter_lists(const Sandbox *sandbox);
/* Reports what `lists` refuse, and what `tracing` reports. Empty if the lists are. */
FilterCode trace_filter_build(Filters lists, Tracing tracing);
/* The errno with which the lists refuse a call, or 0. */
int trace_filter_judge(Filters lists, const struct seccomp_data *call);
bool trace_filter_is_for_broker(Filters lists, const struct seccomp_data *call);
/* The strictest value of `syscalls` that allows a call, or NULL. */
const char *trace_filter_level(const struct seccomp_data *call);
