#include "policy/grant/explain.h"

#include <sys/param.h>

#include "base/buffer.h"
#include "policy/grant/hidden.h"
#include "policy/keys/amounts.h"
#include "policy/keys/glob_lists.h"
#include "policy/keys/hosts.h"
#include "policy/keys/lists.h"
#include "policy/keys/rules.h"

enum { COLUMNS = 5, SIDES = 3 };

typedef struct {
    const char *cells[COLUMNS]; /* key, item, and one for each side */
} Row;
typedef VEC(Row) Rows;

static void add_path_rows(Rows *rows, const Grant *grant, const Policy *const sides[SIDES])
{
    Entries rules[SIDES];
    Strings paths = {0};
    for (size_t side = 0; side < SIDES; side++) {
        rules[side] = rules_normalise(sides[side]->fs);
        EACH (rule, sides[side]->fs)
            PUSH(paths, rule->text);
    }
    paths_sort(&paths);
    EACH (path, paths) {
        Row row = {{"fs", places_shorten(&grant->places, *path)}};
        for (size_t side = 0; side < SIDES; side++) {
            unsigned ops = rules_ops_at(rules[side], *path);
            row.cells[2 + side] = ops ? ops_show(ops) : "-";
        }
        PUSH(*rows, row);
    }
}

/* One side's list, made ready for many questions. */
typedef struct {
    Strings shown; /* sorted */
    PrefixIndex index;
} Column;

static const char *holds(const Key *key, const Column *column, const char *item)
{
    Entries parsed = {0};
    if (paths_find(column->shown, item))
        return "yes";
    if (key->kind == &kind_globs || !key->kind->item(key, item, &parsed))
        return "-";
    EACH (entry, parsed)
        if (!prefix_index_covers(&column->index, entry))
            return "-";
    return "yes";
}

static void add_list_rows(Rows *rows, const Key *key, const Policy *const sides[SIDES])
{
    Column columns[SIDES];
    Strings items = {0};
    for (size_t side = 0; side < SIDES; side++) {
        Entries list = key_list(key, sides[side]);
        columns[side] = (Column){key_show(key, sides[side]), prefix_index_build(key, list)};
        for (size_t i = 0; list.count && i < columns[side].shown.count; i++)
            PUSH(items, columns[side].shown.at[i]);
        paths_sort(&columns[side].shown);
    }
    items = paths_distinct(items);
    EACH (item, items)
        PUSH(*rows, (Row){{key->name, *item, holds(key, &columns[0], *item),
                           holds(key, &columns[1], *item), holds(key, &columns[2], *item)}});
    if (!items.count && key->kind == &kind_network)
        PUSH(*rows, (Row){{key->name, "", "false", "false", "false"}});
}

static void add_number_row(Rows *rows, const Key *key, const Policy *const sides[SIDES])
{
    Row row = {{key->name, ""}};
    bool is_news = key->kind == &kind_duration;
    for (size_t side = 0; side < SIDES; side++) {
        row.cells[2 + side] = key_show(key, sides[side]).at[0];
        is_news = is_news || key_number(key, sides[side]) != key->otherwise;
    }
    if (is_news)
        PUSH(*rows, row);
}

static Rows table_rows(const Grant *grant)
{
    Policy allowed = grant->allowed;
    const Policy *const sides[SIDES] = {&grant->asked, &allowed, &grant->granted};
    Rows rows = {0};
    allowed.trust = grant->granted.trust;
    PUSH(rows, (Row){{"KEY", "", "ASKED", "ALLOWED", "GRANTED"}});
    EACH_KEY (key) {
        if (!(key->sides & SIDE_DECLARATION) || key->is_shorthand)
            continue;
        if (key->kind == &kind_rules)
            add_path_rows(&rows, grant, sides);
        else
            (key->kind->number ? add_number_row : add_list_rows)(&rows, key, sides);
    }
    return rows;
}

static void print_rows(Buffer *out, Rows rows)
{
    int widths[COLUMNS] = {0};
    EACH (row, rows) {
        for (size_t i = 0; i < COLUMNS; i++) {
            row->cells[i] = text_escape(row->cells[i]);
            widths[i] = MAX(widths[i], MIN((int)strlen(row->cells[i]), 48));
        }
    }
    EACH (row, rows) {
        for (size_t i = 0; i + 1 < COLUMNS; i++)
            buffer_format(out, "%-*s  ", widths[i], row->cells[i]);
        buffer_format(out, "%s\n", row->cells[COLUMNS - 1]);
    }
}

static void print_field(Buffer *out, const char *label, const char *value)
{
    buffer_format(out, "%-17s %s\n", label, text_escape(value));
}

static const char *why_unconfined(const Grant *grant)
{
    return grant->allowed.mode == MODE_FULL   ? "the ceiling trusts this skill"
           : grant->allowed.mode == MODE_JAIL ? "mode jail confines only the file tools"
                                              : "mode off confines nothing";
}

static void print_heading(Buffer *out, const Grant *grant)
{
    const Places *places = &grant->places;
    print_field(out, "workspace", places->workspace);
    print_field(out, "declaration",
                grant->is_bare ? "none: a bare command asks for all that the ceiling allows"
                               : places_shorten(places, grant->asked.origin));
    print_field(
        out, "ceiling",
        text_format("%s%s", grant->allowed.origin,
                    grant->ceilings.was_chosen ? "" : " (none was chosen, so flags add to it)"));
    EACH_KEY (key)
        if (key->sides == SIDE_CEILING && !key->is_shorthand &&
            (key->kind->number ? key_number(key, &grant->allowed) != key->otherwise
                               : key_list(key, &grant->allowed).count > 0))
            print_field(out, key->name, text_join(key_show(key, &grant->allowed), ", "));
    EACH (toolchain, grant->machine.toolchains)
        print_field(out, "toolchain", *toolchain);
    HiddenSecrets hidden = hidden_secrets(grant);
    EACH (secret, hidden)
        print_field(out, "hidden secret", hidden_show(secret));
    if (!grant->confined)
        print_field(out, "NOT CONFINED", why_unconfined(grant));
}

const char *explain_table(const Grant *grant)
{
    Buffer out = {0};
    print_heading(&out, grant);
    buffer_add_text(&out, "\n");
    print_rows(&out, table_rows(grant));
    buffer_add_text(&out, grant->drops.count ? "\n" : "");
    EACH (dropped, grant->drops)
        buffer_format(&out, "%s\n", text_escape(explain_drop(dropped)));
    return buffer_keep(&out);
}

Strings explain_summary(const Grant *grant)
{
    Strings lines = {0};
    if (!grant->confined)
        PUSH(lines, text_format("not confined: %s", why_unconfined(grant)));
    EACH_KEY (key) {
        bool is_always_shown = key->kind == &kind_duration || key->kind == &kind_network;
        if (key->sides != SIDE_BOTH || key->is_shorthand || (!grant->confined && !is_always_shown))
            continue;
        Strings values = key_show(key, &grant->granted);
        bool is_usual =
            key->kind->number ? key_number(key, &grant->granted) == key->otherwise : !values.count;
        if (is_always_shown || !is_usual)
            PUSH(lines, text_format("%s: %s", key->name, text_join(values, ", ")));
    }
    return lines;
}

const char *explain_drop(const Drop *drop)
{
    return text_format("dropped %s %s: %s", drop->key, drop->value, drop->reason);
}

cJSON *explain_grant_json(const Grant *grant)
{
    cJSON *json = must_have(cJSON_CreateObject());
    json_set(json, "confined", cJSON_CreateBool(grant->confined));
    EACH_KEY (key)
        if (key->sides & SIDE_DECLARATION && !key->is_shorthand)
            json_set(json, key->name, key_json(key, &grant->granted));
    json_set(json, "hidden_secrets", hidden_json(grant));
    json_set(json, "workspace", json_text(grant->places.workspace));
    json_set(json, "skill", json_text(grant->skill.folder));
    return json;
}

cJSON *explain_drops_json(const Grant *grant)
{
    cJSON *array = must_have(cJSON_CreateArray());
    EACH (dropped, grant->drops) {
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "key", json_text(dropped->key));
        json_set(item, "value", json_text(dropped->value));
        json_set(item, "reason", json_text(dropped->reason));
    }
    return array;
}
