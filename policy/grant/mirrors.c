#include "policy/grant/mirrors.h"

#include "base/fd.h"
#include "policy/grant/expose.h"

static const char *const settings[] = {
    "/etc/pip.conf",           "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml",      "/etc/npmrc",
    "/etc/maven/settings.xml", "/usr/etc/npmrc",        "/usr/local/etc/npmrc",
};
static const char *const secret_words[] = {"password", "passphrase",   "_auth",
                                           "token",    "<httpHeaders", "private key"};

/* Maven's own file is full of examples, with passwords that are none. */
static const char *without_xml_comments(const char *text)
{
    Strings pieces = {0};
    for (const char *start, *end; (start = strstr(text, "<!--")) && (end = strstr(start, "-->"));
         text = end + strlen("-->"))
        PUSH(pieces, text_copy(text, (size_t)(start - text)));
    PUSH(pieces, text);
    return text_join(pieces, "");
}

/* A token often stands alone before the @, so any user in a URL counts. */
static bool has_user_in_url(const char *text)
{
    for (; (text = strstr(text, "://")); text++)
        if (memchr(text, '@', 3 + strcspn(text + 3, "/ \t\r\n<")))
            return true;
    return false;
}

bool mirrors_hold_password(const char *text)
{
    const char *live = without_xml_comments(text);
    for (size_t i = 0; i < COUNT(secret_words); i++)
        if (strcasestr(live, secret_words[i]))
            return true;
    return has_user_in_url(text);
}

static void leave_out(Grant *grant, const char *path, const char *real)
{
    PUSH(grant->machine.notices,
         text_format("%s is left out, because it holds a password; to use its mirror, %s", path,
                     expose_advice(grant, (Strings){&path, 1, 0})));
    /* The baseline shows all of that folder. */
    if (path_within(real, "/usr"))
        PUSH(grant->guards,
             (Guard){real, "a mirror's settings with a password", .is_hidden = true});
}

void mirrors_find(Grant *grant)
{
    for (size_t i = 0; grant->confined && !grant->allowed.rootfs.count && i < COUNT(settings);
         i++) {
        const char *path = settings[i], *text = read_small_file(AT_FDCWD, path);
        const char *real = text ? lookup(grant->places.lookups, path).real : NULL;
        if (!text || rules_ops_at(grant->granted.fs, real) ||
            rules_ops_at(rules_normalise(grant->allowed.base_read), real))
            continue;
        if (mirrors_hold_password(text))
            leave_out(grant, path, real);
        else
            expose(&(Exposure){grant}, path, NULL, (Strings){0});
    }
}
