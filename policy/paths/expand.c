#include "policy/paths/expand.h"

#include <glob.h>

#include "base/buffer.h"

Strings pattern_expand(const char *folder, const char *pattern)
{
    AUTO_BUFFER whole = {0};
    Strings paths = {0};
    glob_t found;
    for (const char *at = folder; *pattern != '/' && *at; at++)
        buffer_format(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    buffer_format(&whole, "%s%s", whole.length ? "/" : "", pattern);
    if (glob(whole.data, 0, NULL, &found) != 0)
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++)
        PUSH(paths, text_format("%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}
