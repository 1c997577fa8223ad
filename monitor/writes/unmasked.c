#include "monitor/writes/unmasked.h"

#include "base/warning.h"
#include "policy/paths/stall.h"

enum { NAMES_SHOWN = 8 };

const Stamp *unmasked_stamp(const Masks *masks)
{
    Stamp *stamps = arena_alloc(masks->rules.count * sizeof *stamps);
    for (size_t i = 0; i < masks->rules.count; i++)
        if (!path_answers(masks->rules.at[i].text) ||
            !stamp_path(masks->rules.at[i].text, &stamps[i]))
            stamps[i] = (Stamp){0};
    return stamps;
}

void unmasked_report(const Grant *grant, const Masks *masks, const Stamp *before)
{
    Strings names = {0};
    size_t count = 0;
    for (size_t i = 0; i < masks->rules.count; i++) {
        const char *path = masks->rules.at[i].text;
        Stamp now;
        if (before[i].mode && stamp_path(path, &now) && now.mode &&
            !stamp_same_object(&before[i], &now) && ++count <= NAMES_SHOWN)
            PUSH(names, places_shorten(&grant->places, path));
    }
    if (count)
        warning("another program replaced %s%s during the run, and the new version was neither "
                "denied nor protected; check what the command did with it",
                text_join(names, ", "),
                count > NAMES_SHOWN ? text_format(" and %zu more", count - NAMES_SHOWN) : "");
}
