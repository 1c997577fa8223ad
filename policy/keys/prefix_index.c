#include "policy/keys/prefix_index.h"

const char *prefix_is_text(const Entry *entry)
{
    return entry->text;
}

static const char *prefix_of(const PrefixIndex *index, const Entry *entry)
{
    return index->kind->prefix ? index->kind->prefix(entry) : "";
}

static int compare_prefixes(const void *a, const void *b)
{
    return strcmp(((const Prefix *)a)->text, ((const Prefix *)b)->text);
}

PrefixIndex prefix_index_build(const Key *key, Entries list)
{
    PrefixIndex index = {key->kind};
    EACH (entry, list)
        PUSH(index.prefixes, (Prefix){prefix_of(&index, entry), entry});
    SORT(index.prefixes, compare_prefixes);
    EACH (prefix, index.prefixes) {
        prefix->shorter = prefix == index.prefixes.at ? NULL : prefix - 1;
        while (prefix->shorter && !text_starts(prefix->text, prefix->shorter->text))
            prefix->shorter = prefix->shorter->shorter;
    }
    return index;
}

/* How many prefixes sort before `text`, counting those equal to it only if `or_equal`. */
static size_t count_before(const PrefixIndex *index, const char *text, bool or_equal)
{
    size_t low = 0, high = index->prefixes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->prefixes.at[middle].text, text) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_cover(const PrefixIndex *index, const Entry *entry, bool must_exceed)
{
    size_t count = count_before(index, prefix_of(index, entry), true);
    for (const Prefix *prefix = count ? &index->prefixes.at[count - 1] : NULL; prefix;
         prefix = prefix->shorter)
        if (index->kind->covers(prefix->entry, entry) &&
            !(must_exceed && index->kind->covers(entry, prefix->entry)))
            return true;
    return false;
}

bool prefix_index_covers(const PrefixIndex *index, const Entry *entry)
{
    return has_cover(index, entry, false);
}

bool prefix_index_exceeds(const PrefixIndex *index, const Entry *entry)
{
    return has_cover(index, entry, true);
}

bool prefix_index_touches(const PrefixIndex *index, const Entry *entry)
{
    const char *own = prefix_of(index, entry);
    for (size_t i = count_before(index, own, false);
         i < index->prefixes.count && text_starts(index->prefixes.at[i].text, own); i++) {
        const Entry *item = index->prefixes.at[i].entry;
        if (index->kind->covers(entry, item) || text_equal(entry->text, item->text))
            return true;
    }
    return false;
}
