#include "broker/interruptions.h"

#include <signal.h>

#include "base/restart.h"

static bool has_interrupting_handler;

int interruptions_note_handler(const Call *call)
{
    KernelAction action;
    if (call->arguments[0] == SIGCHLD)
        restart_after_child(call->listener,
                            &(struct seccomp_notif){call->id, (uint32_t)call->thread,
                                                    .data.args[1] = call->arguments[1]});
    has_interrupting_handler |= call_read(call, call->arguments[1], &action, sizeof action) &&
                                action.handler > (uintptr_t)SIG_IGN && !(action.flags & SA_RESTART);
    return CALL_CONTINUES;
}

/* The kernel numbers the calls in order. */
bool interruptions_are_suspected(uint64_t id)
{
    static uint64_t last;
    static bool has_told;
    bool is_news = last && id != last + 1 && has_interrupting_handler && !has_told;
    last = id;
    has_told |= is_news;
    return is_news;
}
