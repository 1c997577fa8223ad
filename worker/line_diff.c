/* Myers's greedy algorithm, in rounds of bounded cost. Up to ROUND_EDITS edits the result is the
 * shortest. Beyond that the texts are first cut at lines that occur once in each, as in a patience
 * diff, and each round keeps its furthest path, which is still a correct diff. */
#include "worker/line_diff.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CONTEXT = 3, ROUND_EDITS = 256, MOST_LINES = 2 << 20 };
enum {
    BYTES_PER_STEP = 32,
    STEPS_TO_PRINT = 16,
    STEPS_TO_SORT = 100
}; /* the last two for a line */

static int64_t steps_left;

typedef struct Line {
    const char *text;
    uint32_t length; /* with its newline, if it has one */
    bool is_changed, is_new;
    struct Line *twin;     /* of an old line: its only equal in either text, if that is new */
    struct Line *previous; /* in the best chain of twins that ends here */
} Line;

typedef struct {
    Line *at;
    long count;
} Lines;

static size_t count_lines(const Buffer *text)
{
    size_t count = text->length && text->data[text->length - 1] != '\n';
    for (size_t i = 0; i < text->length; i++)
        count += text->data[i] == '\n';
    return count;
}

static Lines split(const Buffer *text, size_t count, bool is_new)
{
    Lines lines = {must_have(calloc(count + 1, sizeof(Line)))};
    for (size_t start = 0, length; start < text->length; start += length) {
        const char *newline = memchr(text->data + start, '\n', text->length - start);
        length = newline ? (size_t)(newline - text->data) + 1 - start : text->length - start;
        lines.at[lines.count++] = (Line){text->data + start, (uint32_t)length, .is_new = is_new};
    }
    return lines;
}

static bool same(const Line *a, const Line *b)
{
    steps_left -= 1 + (a->length == b->length ? a->length / BYTES_PER_STEP : 0);
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* reach[d][k]: how far into `older` a path of d edits gets with k more deletions than insertions.
 */
static long reach[ROUND_EDITS + 1][2 * ROUND_EDITS + 3];
#define REACH(edits, diagonal) reach[edits][(diagonal) + ROUND_EDITS + 1]

static bool comes_by_insertion(long edits, long diagonal)
{
    return diagonal == -edits ||
           (diagonal != edits && REACH(edits - 1, diagonal - 1) < REACH(edits - 1, diagonal + 1));
}

static void mark_path(Lines older, Lines newer, long edits, long diagonal)
{
    for (; edits > 0; edits--) {
        bool is_insertion = comes_by_insertion(edits, diagonal);
        diagonal += is_insertion ? 1 : -1;
        long x = REACH(edits - 1, diagonal);
        if (is_insertion && x - diagonal < newer.count)
            newer.at[x - diagonal].is_changed = true;
        else if (!is_insertion && x < older.count)
            older.at[x].is_changed = true;
    }
}

/* Marks the changes in a first stretch of both texts, and moves them past it. */
static void mark_round(Lines *older, Lines *newer)
{
    long best = -1, best_edits = 0, best_diagonal = 0;
    for (long edits = 0; edits <= ROUND_EDITS && best < older->count + newer->count; edits++) {
        for (long k = -edits; k <= edits; k += 2) {
            long x = !edits                         ? 0
                     : comes_by_insertion(edits, k) ? REACH(edits - 1, k + 1)
                                                    : REACH(edits - 1, k - 1) + 1;
            steps_left--;
            while (steps_left >= 0 && x < older->count && x - k < newer->count &&
                   same(&older->at[x], &newer->at[x - k]))
                x++;
            REACH(edits, k) = x;
            long progress = MIN(x, older->count) + MIN(x - k, newer->count);
            if (progress > best) {
                best = progress;
                best_edits = edits;
                best_diagonal = k;
            }
        }
    }
    mark_path(*older, *newer, best_edits, best_diagonal);
    long x = REACH(best_edits, best_diagonal), y = MIN(x - best_diagonal, newer->count);
    x = MIN(x, older->count);
    *older = (Lines){older->at + x, older->count - x};
    *newer = (Lines){newer->at + y, newer->count - y};
}

static void mark_changes(Lines older, Lines newer)
{
    while (older.count && newer.count && steps_left >= 0)
        mark_round(&older, &newer);
    for (long i = 0; i < older.count; i++)
        older.at[i].is_changed = true;
    for (long i = 0; i < newer.count; i++)
        newer.at[i].is_changed = true;
}

static int compare_lines(const void *left, const void *right)
{
    const Line *a = *(Line *const *)left, *b = *(Line *const *)right;
    int order = memcmp(a->text, b->text, MIN(a->length, b->length));
    return order                    ? order
           : a->length != b->length ? (a->length < b->length ? -1 : 1)
                                    : a->is_new - b->is_new;
}

static void find_twins(Lines older, Lines newer)
{
    long count = older.count + newer.count;
    Line **sorted = must_have(calloc((size_t)count, sizeof(Line *)));
    for (long i = 0; i < count; i++)
        sorted[i] = i < older.count ? &older.at[i] : &newer.at[i - older.count];
    qsort(sorted, (size_t)count, sizeof(Line *), compare_lines);
    for (long first = 0, end = 0; first < count; first = end) {
        while (end < count && same(sorted[first], sorted[end]))
            end++;
        if (end - first == 2 && !sorted[first]->is_new && sorted[first + 1]->is_new)
            sorted[first]->twin = sorted[first + 1];
    }
    free(sorted);
}

/* The end of the longest chain of old lines whose twins stand in the same order, or NULL. */
static Line *longest_chain(Lines older)
{
    Line **ends = must_have(calloc((size_t)older.count + 1, sizeof(Line *))); /* by chain length */
    long longest = 0;
    for (Line *line = older.at; line < older.at + older.count; line++) {
        if (!line->twin)
            continue;
        long low = 0;
        for (long high = longest; low < high;) {
            long middle = (low + high + 1) / 2;
            if (ends[middle]->twin < line->twin)
                low = middle;
            else
                high = middle - 1;
        }
        line->previous = ends[low];
        ends[low + 1] = line;
        longest = MAX(longest, low + 1);
    }
    Line *end = ends[longest];
    free(ends);
    return end;
}

/* Removes `line` and all after it, and returns the latter. */
static Lines cut_at(Lines *lines, Line *line)
{
    Lines after = {line + 1, lines->at + lines->count - line - 1};
    lines->count = line - lines->at;
    return after;
}

static void unmark(Lines lines)
{
    for (long i = 0; i < lines.count; i++)
        lines.at[i].is_changed = false;
}

static void mark_all(Lines older, Lines newer)
{
    Lines old_rest = older, new_rest = newer;
    if (older.count && newer.count) {
        mark_round(&old_rest, &new_rest);
        if (!old_rest.count && !new_rest.count)
            return;
        if ((steps_left -= (older.count + newer.count) * STEPS_TO_SORT) < 0)
            return;
        unmark(older);
        unmark(newer);
        find_twins(older, newer);
    }
    for (Line *anchor = longest_chain(older); anchor; anchor = anchor->previous)
        mark_changes(cut_at(&older, anchor), cut_at(&newer, anchor->twin));
    mark_changes(older, newer);
}

typedef struct {
    long older, newer;
} Position;

/* Moves past one line of the diff and returns its sign. */
static char step(Lines older, Lines newer, Position *at)
{
    char sign = ' ';
    if (at->older < older.count && older.at[at->older].is_changed)
        sign = '-';
    else if (at->newer < newer.count && newer.at[at->newer].is_changed)
        sign = '+';
    at->older += sign != '+';
    at->newer += sign != '-';
    return sign;
}

static void print_hunk(Lines older, Lines newer, Position from, Position to, Buffer *out)
{
    buffer_format(out, "@@ -%ld,%ld +%ld,%ld @@\n", from.older + (to.older > from.older),
                  to.older - from.older, from.newer + (to.newer > from.newer),
                  to.newer - from.newer);
    while (from.older < to.older || from.newer < to.newer) {
        char sign = step(older, newer, &from);
        const Line *line = sign == '+' ? &newer.at[from.newer - 1] : &older.at[from.older - 1];
        buffer_add(out, &sign, 1);
        buffer_add(out, line->text, line->length);
        if (line->text[line->length - 1] != '\n')
            buffer_add_text(out, "\n\\ No newline at end of file\n");
    }
}

static void print_hunks(Lines older, Lines newer, Buffer *out)
{
    Position at = {0}, start = {0}, end = {0};
    bool in_hunk = false;
    for (long unchanged = 0; at.older < older.count || at.newer < newer.count;) {
        Position before = at;
        long context = MIN(unchanged, CONTEXT);
        unchanged = step(older, newer, &at) == ' ' ? unchanged + 1 : 0;
        if (!unchanged && !in_hunk)
            start = (Position){before.older - context, before.newer - context};
        in_hunk |= !unchanged;
        if (unchanged <= CONTEXT)
            end = at;
        if (in_hunk && unchanged > 2L * CONTEXT) {
            print_hunk(older, newer, start, end, out);
            in_hunk = false;
        }
    }
    if (in_hunk)
        print_hunk(older, newer, start, end, out);
}

bool line_diff_spend(int64_t *steps, size_t cost)
{
    bool suffice = (int64_t)cost <= *steps;
    *steps -= suffice ? (int64_t)cost : 0;
    return suffice;
}

bool line_diff(const Buffer *before, const Buffer *after, int64_t *steps, Buffer *out)
{
    size_t old_count = count_lines(before), new_count = count_lines(after);
    if (old_count + new_count > MOST_LINES ||
        !line_diff_spend(steps, (old_count + new_count) * STEPS_TO_PRINT))
        return false;
    Lines older = split(before, old_count, false), newer = split(after, new_count, true);
    steps_left = *steps;
    mark_all(older, newer);
    *steps = steps_left;
    if (steps_left >= 0)
        print_hunks(older, newer, out);
    free(older.at);
    free(newer.at);
    return steps_left >= 0;
}
