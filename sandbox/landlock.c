#include "sandbox/landlock.h"

#include <errno.h>
#include <linux/landlock.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/confine.h"
#include "base/fd.h"
#include "base/kernel.h"
#include "sandbox/descriptors.h"

/* Newer than the headers of the oldest supported distributions. */
#define ACCESS_REFER (1ULL << 13)
#define ACCESS_TRUNCATE (1ULL << 14)
#define ACCESS_IOCTL_DEV (1ULL << 15)
#define ACCESS_RESOLVE_UNIX (1ULL << 16)
#define SCOPE_ABSTRACT_SOCKETS (1ULL << 0)
#define SCOPE_SIGNALS (1ULL << 1)

#define ACCESS(name) LANDLOCK_ACCESS_FS_##name
#define ACCESS_OF_FILES                                                           \
    (ACCESS(EXECUTE) | ACCESS(READ_FILE) | ACCESS(WRITE_FILE) | ACCESS_TRUNCATE | \
     ACCESS_IOCTL_DEV | ACCESS_RESOLVE_UNIX)

static const struct {
    unsigned op;
    uint64_t access;
} rights[] = {
    {OP_LIST, ACCESS(READ_DIR)},
    {OP_READ, ACCESS(READ_FILE)},
    {OP_EXECUTE, ACCESS(EXECUTE)},
    {OP_EDIT, ACCESS(WRITE_FILE) | ACCESS_TRUNCATE | ACCESS_IOCTL_DEV},
    {OP_CREATE, ACCESS(MAKE_REG) | ACCESS(MAKE_DIR) | ACCESS(MAKE_SYM) | ACCESS(MAKE_FIFO) |
                    ACCESS(MAKE_SOCK) | ACCESS_REFER},
    {OP_DELETE, ACCESS(REMOVE_FILE) | ACCESS(REMOVE_DIR) | ACCESS_REFER},
    {OP_CONNECT, ACCESS_RESOLVE_UNIX},
};

static uint64_t handled_access(const Confinement *state)
{
    const SandboxSpec *spec = state->spec;
    return spec->has_file_rules ? confine_landlock_everything(spec->landlock_abi).handled_files : 0;
}

bool landlock_begin(Confinement *state)
{
    RulesetAttributes attributes = {.handled_files = handled_access(state)};
    if (state->spec->landlock_abi >= LANDLOCK_ABI_SCOPES)
        attributes.scoped = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS;
    if (!attributes.handled_files && !attributes.scoped)
        return true;
    state->ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (state->ruleset >= 0 && state->spec->setup == SETUP_BROKERED) {
        attributes.handled_files &= ~ACCESS_RESOLVE_UNIX; /* the broker's sockets are its own too */
        if (!state->spec->has_host_network)
            attributes.handled_network =
                confine_landlock_everything(state->spec->landlock_abi).handled_network;
        state->commands_ruleset =
            (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    }
    return (state->ruleset >= 0 && state->commands_ruleset >= 0) ||
           fail_errno("landlock_create_ruleset");
}

static bool add_rule(const Confinement *state, int ruleset, int fd, mode_t type, unsigned ops)
{
    struct landlock_path_beneath_attr rule = {.parent_fd = fd};
    for (size_t i = 0; i < COUNT(rights); i++)
        rule.allowed_access |= ops & rights[i].op ? rights[i].access : 0;
    rule.allowed_access &= handled_access(state) & (S_ISDIR(type) ? ~0ULL : ACCESS_OF_FILES);
    return !rule.allowed_access ||
           syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool landlock_allow_typed(const Confinement *state, int fd, mode_t type, unsigned ops)
{
    return add_rule(state, state->ruleset, fd, type, ops);
}

bool landlock_allow_withholding(const Confinement *state, int fd, unsigned ops, unsigned withheld)
{
    struct stat info;
    return fstat(fd, &info) == 0 && landlock_allow_typed(state, fd, info.st_mode, ops) &&
           (state->spec->setup != SETUP_BROKERED ||
            add_rule(state, state->commands_ruleset, fd, info.st_mode, ops & OPS_ALL & ~withheld));
}

bool landlock_allow(const Confinement *state, int fd, unsigned ops)
{
    return landlock_allow_withholding(state, fd, ops, 0);
}

/* /dev/stdout and its like reopen the caller's file: allow what the descriptor already allows. */
static bool allow_reopening(const Confinement *state, int fd)
{
    static const unsigned by_mode[O_ACCMODE + 1] = {
        [O_RDONLY] = OP_READ, [O_WRONLY] = OP_EDIT, [O_RDWR] = OP_READ | OP_EDIT};
    int flags = fcntl(fd, F_GETFL);
    if (flags >= 0 && flags & O_PATH)
        return true;
    /* Pipes and sockets are outside Landlock's reach, which it says with EBADFD. */
    return (flags >= 0 &&
            (landlock_allow(state, fd, by_mode[flags & O_ACCMODE]) || errno == EBADFD)) ||
           fail_errno("cannot add a rule for descriptor %d", fd);
}

static bool add_layer(int ruleset)
{
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) == 0)
        return true;
    return errno == E2BIG ? fail("sandboxes are nested too deeply for the kernel's 16 layers")
                          : fail_errno("landlock_restrict_self");
}

bool landlock_enforce(Confinement *state)
{
    if (state->ruleset < 0)
        return true;
    Descriptors inherited = descriptors_inherited(state);
    EACH (fd, inherited)
        if (!allow_reopening(state, *fd))
            return false;
    return add_layer(state->ruleset);
}

/* Every layer must allow REFER, or no file could be moved between folders. */
static bool add_layer_beside_files(uint64_t scoped)
{
    RulesetAttributes attributes = {ACCESS_REFER, 0, scoped};
    AUTO_FD ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    AUTO_FD root = open("/", O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {ACCESS_REFER, root};
    if (ruleset < 0 || root < 0 ||
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        return fail_errno("Landlock");
    return add_layer(ruleset);
}

bool landlock_fence_signals(Confinement *state)
{
    if (state->spec->landlock_abi < LANDLOCK_ABI_SCOPES)
        return true;
    pid_t monitor = getppid();
    bool could_signal = kill(monitor, 0) == 0;
    if (!add_layer_beside_files(SCOPE_SIGNALS))
        return false;
    /* kill(-1) will rely on this, so it is proved and not assumed. */
    state->reaches_only_sandbox = could_signal && kill(monitor, 0) < 0 && errno == EPERM;
    return true;
}

bool landlock_fence_off_broker(Confinement *state)
{
    return add_layer(state->commands_ruleset);
}
