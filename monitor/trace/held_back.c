#include "monitor/trace/held_back.h"

#include <ctype.h>
#include <sys/inotify.h>

#include "base/fd.h"
#include "base/warning.h"
#include "policy/grant/arguments.h"
#include "policy/grant/judge.h"

enum { MOST_MASKS = 1024, MOST_SAID = 3, MOST_TEXT = 64 << 10, MOST_READS = 256 };

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("_-.", byte));
}

static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; text && (at = strstr(at, name)); at++)
        if ((at == text || !is_name_byte(at[-1])) && !is_name_byte(at[strlen(name)]))
            return true;
    return false;
}

static const char *read_start(const char *path)
{
    AUTO_FD file = open_without_links(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    AUTO_BUFFER text = {0};
    struct stat info;
    return file >= 0 && fstat(file, &info) == 0 && S_ISREG(info.st_mode) &&
                   read_up_to(file, MOST_TEXT, &text) && text.length
               ? text_format("%s", text.data)
               : NULL;
}

static Entries masks_of(const Sandbox *sandbox)
{
    Entries masks = sandbox->needs.masks.rules;
    masks.count = masks.count < MOST_MASKS ? masks.count : MOST_MASKS;
    return masks;
}

static int watch_beside(HeldBack *held, const Entry *mask, int root)
{
    const Grant *grant = held->sandbox->grant;
    if (mask->ops != MASK_READ_ONLY || !S_ISREG(mask->type) ||
        !grant_glob_refusal(grant, OP_EDIT, mask->text, false))
        return -1;
    if (held->events < 0)
        held->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    const char *folder = grant_inside(grant, path_parent(mask->text));
    return inotify_add_watch(held->events, text_format("/proc/self/fd/%d%s", root, folder),
                             IN_CREATE | IN_ONLYDIR);
}

/* Closing an inotify descriptor takes milliseconds, so only a command that uses git pays that. */
void held_back_begin(HeldBack *held, const Sandbox *sandbox, int root)
{
    const Command *command = &sandbox->grant->command;
    Entries masks = masks_of(sandbox);
    if (!masks.count || sandbox->needs.is_traced)
        return;
    const char *script = command->script ? command->script : sandbox->grant->skill.script;
    *held = (HeldBack){sandbox, script ? read_start(script) : NULL, -1};
    if (mentions(text_join(command->words, " "), "git") || mentions(held->script, "git"))
        EACH (mask, masks)
            PUSH(held->watches, watch_beside(held, mask, root));
}

static void find_locked(const HeldBack *held, bool is_locked[MOST_MASKS])
{
    char bytes[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
    const Entry *masks = masks_of(held->sandbox).at;
    ssize_t length;
    for (int i = 0; i < MOST_READS && (length = read(held->events, bytes, sizeof bytes)) > 0; i++) {
        for (const char *next = bytes; next < bytes + length;) {
            const struct inotify_event *event = (const void *)next;
            next += sizeof *event + event->len;
            for (size_t k = 0; event->len && k < held->watches.count; k++) {
                const char *name = held->watches.at[k] == event->wd ? path_name(masks[k].text) : "";
                is_locked[k] |= *name && text_starts(event->name, name) &&
                                text_equal(event->name + strlen(name), ".lock");
            }
        }
    }
}

/* The name as the command would spell it. Its own folder is in every path, and tells nothing. */
static bool is_named(const Grant *grant, const char *path, const char *text)
{
    const char *name = path_relative(path, grant->places.cwd);
    if (*name == '/')
        name = path_relative(path, grant->places.workspace);
    if (*name == '/')
        name = path_relative(path, grant->places.home);
    return !text_equal(name, ".") && mentions(text, name);
}

void held_back_say(const HeldBack *held, bool has_failed, const Buffer *errors)
{
    if (!held->sandbox || (!has_failed && held->events < 0))
        return;
    const Grant *grant = held->sandbox->grant;
    Entries masks = masks_of(held->sandbox);
    size_t said = 0, skipped = errors->length > MOST_TEXT ? errors->length - MOST_TEXT : 0;
    const char *text =
        text_format("%s\n%s\n%s", text_join(grant->command.words, " "),
                    held->script ? held->script : "", errors->length ? errors->data + skipped : "");
    bool is_locked[MOST_MASKS] = {0};
    if (held->events >= 0)
        find_locked(held, is_locked);
    for (size_t i = 0; i < masks.count && said < MOST_SAID; i++) {
        const Entry *mask = &masks.at[i];
        const char *reason =
            is_locked[i] || (has_failed && is_named(grant, mask->text, text))
                ? grant_glob_refusal(grant, OP_EDIT, mask->text, S_ISDIR(mask->type))
                : NULL;
        said += reason != NULL;
        if (reason)
            warning("the command %s %s %s, but %s",
                    is_locked[i] ? "tried to" : "failed, and may have needed to",
                    mask->ops == MASK_READ_ONLY ? "change" : "open",
                    places_shorten(&grant->places, mask->text), reason);
    }
}

void held_back_say_argument(const Grant *grant)
{
    if (!grant->confined || !grant->skill.script || grant->declared.fs_args)
        return;
    Entries arguments = arguments_paths(grant);
    EACH (argument, arguments) {
        Resolved found = resolve(argument->text);
        if (!S_ISREG(found.type) || grant_shows(grant, found.real) ||
            !(rules_ops_at(grant->allowed.fs, found.real) & OP_READ) ||
            grant_glob_refusal(grant, OP_READ, found.real, false))
            continue;
        warning("the skill failed, and does not declare its argument %s; `cordon learn` finds what "
                "it needs, and --trace shows what was refused",
                places_shorten(&grant->places, found.real));
        return;
    }
}
