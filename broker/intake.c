#include "broker/intake.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "base/listener.h"

static struct seccomp_notif next;
static volatile sig_atomic_t has_signal;
static bool lets_signal_in;

/* The kernel refuses to receive into anything but zeros. So this also ends a wait that is about to
 * begin, or to be restarted. No call uses that field. */
static void note_signal(int)
{
    has_signal = true;
    *(volatile uint32_t *)&next.flags = 1;
}

bool intake_begin(int listener)
{
    listener_wake_nearby(listener);
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    return sigaction(SIGCHLD, &action, NULL) == 0 || fail_errno("sigaction");
}

bool intake_receive(int listener, struct seccomp_notif *call)
{
    next = (struct seccomp_notif){0};
    atomic_signal_fence(memory_order_seq_cst);
    if (has_signal || ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &next) < 0)
        return false;
    *call = next;
    return true;
}

static bool set_mask(bool lets_in)
{
    sigset_t children;
    if (lets_signal_in == lets_in)
        return true;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    if (sigprocmask(lets_in ? SIG_UNBLOCK : SIG_BLOCK, &children, NULL) == 0)
        lets_signal_in = lets_in;
    return lets_signal_in == lets_in;
}

bool intake_let_signal_in(void)
{
    return set_mask(true);
}

/* With these arguments it cannot fail. */
void intake_shut_signal_out(void)
{
    set_mask(false);
}

bool intake_take_signal(void)
{
    bool had_signal = has_signal;
    has_signal = false;
    return had_signal;
}
