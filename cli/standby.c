#include "cli/standby.h"

#include "ipc/standby.h"
#include "monitor/plan/namespaces.h"

static bool has_option(char **words, const char *name, const char *value)
{
    for (; *words && !text_equal(*words, "--"); words++) {
        const char *rest = text_starts(*words, name) ? *words + strlen(name) : NULL;
        const char *given = !rest ? NULL : *rest == '=' ? rest + 1 : *rest ? NULL : words[1];
        if (given && (!value || text_equal(given, value)))
            return true;
    }
    return false;
}

int standby_fork_if_likely(char **argv)
{
    if (!argv[1] || !text_equal(argv[1], "run"))
        return -1;
    int namespaces =
        has_option(argv, "--isolation", "landlock") ? 0 : backend_namespaces.namespaces;
    return standby_fork(argv, namespaces, has_option(argv, "--session", NULL));
}
