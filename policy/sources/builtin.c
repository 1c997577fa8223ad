#include "policy/sources/builtin.h"

#include "base/text.h"

const char *builtin_text(const char *name)
{
    for (const Builtin *builtin = builtins; builtin->name; builtin++)
        if (text_equal(builtin->name, name))
            return builtin->text;
    return NULL;
}
