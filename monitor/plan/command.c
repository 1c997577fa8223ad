#include "monitor/plan/command.h"

#include "monitor/plan/environment.h"
#include "monitor/plan/setgid.h"
#include "monitor/plan/trace_filter.h"
#include "monitor/secrets/stand_in.h"

CommandSpec plan_command(const Sandbox *sandbox)
{
    const SandboxNeeds *needs = &sandbox->needs;
    const Grant *grant = sandbox->grant;
    /* With the host's network, only the command's own queries tell which names it uses. */
    bool wants_datagrams = needs->is_learning && sandbox->spec.has_host_network;
    bool wants_calls = trace_filter_is_wanted(sandbox);
    bool diverts = needs->trust && sandbox->spec.has_host_network;
    CommandSpec command = {
        .path = needs->program.path,
        .words = stand_in_apply(grant, needs->program.words),
        .environment = stand_in_apply_to_environment(grant, environment_build(sandbox)),
        .tracing = !wants_calls      ? (diverts ? TRACE_CONNECTIONS : TRACE_NONE)
                   : wants_datagrams ? TRACE_DATAGRAMS_TOO
                                     : TRACE_CALLS,
        .needs_tracing = needs->is_learning || diverts,
        .ignores_hangup = needs->ignores_hangup,
        .timeout_ms = grant->granted.timeout_ms,
    };
    EACH (call, grant->granted.deny_syscalls)
        PUSH(command.denied_syscalls, call->text);
    EACH (name, sandbox->denied_syscalls)
        PUSH(command.denied_syscalls, *name);
    command.trace_filter = trace_filter_build(
        setgid_add_filter(sandbox, trace_filter_lists(sandbox)), command.tracing);
    return command;
}
