#include "policy/keys/prefix_index.h"

const char *stem_is_text(const Entry *entry)
{
    return entry->text;
}

static const char *stem_of(const StemIndex *index, const Entry *entry)
{
    return index->kind->stem ? index->kind->stem(entry) : "";
}

static int compare_stems(const void *a, const void *b)
{
    return strcmp(((const Stem *)a)->text, ((const Stem *)b)->text);
}

StemIndex stems_index(const Key *key, Entries list)
{
    StemIndex index = {key->kind};
    EACH (entry, list)
        PUSH(index.stems, (Stem){stem_of(&index, entry), entry});
    SORT(index.stems, compare_stems);
    EACH (stem, index.stems) {
        stem->shorter = stem == index.stems.at ? NULL : stem - 1;
        while (stem->shorter && !text_starts(stem->text, stem->shorter->text))
            stem->shorter = stem->shorter->shorter;
    }
    return index;
}

/* How many stems sort before `text`, counting those equal to it only if `or_equal`. */
static size_t count_before(const StemIndex *index, const char *text, bool or_equal)
{
    size_t low = 0, high = index->stems.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->stems.at[middle].text, text) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_cover(const StemIndex *index, const Entry *entry, bool must_exceed)
{
    size_t count = count_before(index, stem_of(index, entry), true);
    for (const Stem *stem = count ? &index->stems.at[count - 1] : NULL; stem; stem = stem->shorter)
        if (index->kind->covers(stem->entry, entry) &&
            !(must_exceed && index->kind->covers(entry, stem->entry)))
            return true;
    return false;
}

bool stems_cover(const StemIndex *index, const Entry *entry)
{
    return has_cover(index, entry, false);
}

bool stems_exceed(const StemIndex *index, const Entry *entry)
{
    return has_cover(index, entry, true);
}

bool stems_touch(const StemIndex *index, const Entry *entry)
{
    const char *own = stem_of(index, entry);
    for (size_t i = count_before(index, own, false);
         i < index->stems.count && text_starts(index->stems.at[i].text, own); i++) {
        const Entry *item = index->stems.at[i].entry;
        if (index->kind->covers(entry, item) || text_equal(entry->text, item->text))
            return true;
    }
    return false;
}
