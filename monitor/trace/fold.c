#include "monitor/trace/fold.h"

#include "base/warning.h"

/* How many things in a folder must be used before the folder is declared instead. */
enum { MANY = 4, MANY_IN_WORKSPACE = 8, MANY_ROUTINE = 24 };

typedef struct {
    const Tracer *tracer;
    const Grant *grant;
    const Redactor *redactor;
    VEC(Use) uses; /* those that are to be declared */
    Entries rules;
    Entries covered; /* the rules of the passes that are done, canonical */
    Strings listed;  /* sorted */
    unsigned ops;    /* of this pass */
} Folding;

static unsigned ops_at_hand(const Grant *grant, const char *path)
{
    return grant->confined ? rules_ops_at(grant->granted.fs, path) : OPS_ALL;
}

/* The home folder, what lies above it or the workspace, and the likes of /etc and /tmp. */
static bool is_too_wide(const Grant *grant, const char *folder)
{
    const Places *places = &grant->places;
    if (text_equal(folder, places->workspace))
        return path_within(places->home, folder);
    return path_within(places->home, folder) || path_within(places->workspace, folder) ||
           text_equal(path_parent(folder), "/");
}

/* Whether so many things in a folder are better named by the folder. */
static bool fold_is_due(const Grant *grant, const char *folder, size_t children)
{
    size_t many = text_equal(folder, grant->places.workspace) ? MANY_IN_WORKSPACE : MANY;
    return children >= many && !is_too_wide(grant, folder);
}

const char *fold_spell_folder(const char *path)
{
    const char *name = path_name(path);
    return *name && strchr(name + 1, '.') ? text_format("%s/", path) : path;
}

bool can_be_declared(const Redactor *redactor, const char *text)
{
    AUTO_JSON *json = json_text(redact_text(redactor, text));
    return text_equal(json->valuestring, text);
}

static bool can_be_spelled(const Folding *folder, const char *path)
{
    return can_be_declared(folder->redactor, places_shorten(&folder->grant->places, path));
}

/* A name that cannot be written down gives way to its folder. */
static void add_rule(Folding *folder, const char *path, const char *spelled, unsigned ops)
{
    while (!can_be_spelled(folder, spelled)) {
        spelled = path_parent(spelled);
        path = resolve(spelled).real;
        if (is_too_wide(folder->grant, path) || !(ops & ops_at_hand(folder->grant, path))) {
            say("a name in %s is left out, because it is not UTF-8 or holds a secret", spelled);
            return;
        }
    }
    ops &= ops_at_hand(folder->grant, path);
    mode_t type = resolve(path).type;
    if (type && !S_ISDIR(type) && ops & OP_READ && !(ops & OP_EDIT))
        ops &= OPS_READING;
    if (ops)
        PUSH(folder->rules, (Entry){.text = path, .spelled = spelled, .ops = ops, .type = type});
}

static bool was_listed(const Folding *folder, const char *path)
{
    size_t low = 0, high = folder->listed.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = path_compare(folder->listed.at[middle], path);
        if (order == 0)
            return true;
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return false;
}

/* The paths at the start of `paths` that lie in the same child of `parent`. */
static Strings first_group(Strings paths, const char *parent, const char **child)
{
    const char *below = paths.at[0] + strlen(parent) + (parent[1] != '\0');
    size_t count = 0;
    *child = text_copy(paths.at[0], (size_t)(strchrnul(below, '/') - paths.at[0]));
    while (count < paths.count && path_within(paths.at[count], *child))
        count++;
    return (Strings){paths.at, count, 0};
}

static Strings after(Strings paths, Strings group)
{
    return (Strings){paths.at + group.count, paths.count - group.count, 0};
}

static bool is_worth_folding(const Folding *folder, const char *parent, Strings paths)
{
    const Grant *grant = folder->grant;
    size_t children = 0, own_files = 0;
    unsigned needed = ops_at_hand(grant, paths.at[0]) & folder->ops;
    for (Strings group; paths.count; paths = after(paths, group)) {
        const char *child;
        group = first_group(paths, parent, &child);
        children++;
        own_files += text_equal(child, group.at[0]);
        needed |= ops_at_hand(grant, group.at[0]) & folder->ops;
    }
    bool was_searched = folder->ops == OPS_READING && own_files && was_listed(folder, parent);
    return fold_is_due(grant, parent, was_searched ? SIZE_MAX : children) &&
           !(needed & ~ops_at_hand(grant, parent)) &&
           (folder->ops == OP_LIST || refusals_may_fold(&folder->tracer->credentials, parent));
}

/* `paths` are sorted, and lie at or below `parent`. */
static void fold(Folding *folder, const char *parent, Strings paths)
{
    if (text_equal(paths.at[0], parent) || is_worth_folding(folder, parent, paths)) {
        add_rule(folder, parent, parent, folder->ops);
        return;
    }
    for (Strings group; paths.count; paths = after(paths, group)) {
        const char *child;
        group = first_group(paths, parent, &child);
        fold(folder, child, group);
    }
}

static void run_pass(Folding *folder, unsigned ops, Strings wanted)
{
    Strings paths = {0};
    EACH (path, wanted)
        if (ops & ops_at_hand(folder->grant, *path) & ~rules_ops_at(folder->covered, *path))
            PUSH(paths, *path);
    paths_sort(&paths);
    folder->ops = ops;
    if (paths.count)
        fold(folder, "/", paths);
    folder->covered = rules_normalise(folder->rules);
}

/* Making and removing a name take its folder. cordon makes a missing target itself, so a new
 * folder at the top of the workspace need not cost the whole workspace. */
static const char *path_to_write(const Grant *grant, const Use *use)
{
    const char *parent = path_parent(use->path);
    bool is_new_folder = use->ops == OP_CREATE && S_ISDIR(use->type);
    bool stands_alone = !(use->ops & (OP_CREATE | OP_DELETE)) || is_too_wide(grant, parent) ||
                        !(ops_at_hand(grant, parent) & use->ops & OPS_WRITING) ||
                        (is_new_folder && text_equal(parent, grant->places.workspace));
    return stands_alone ? use->path : parent;
}

/* A declared run has a /tmp and a home of its own for what need not stay. */
static bool is_temporary(const Grant *grant, const Entry *rule)
{
    const char *parent = path_parent(rule->text), *tmpdir = getenv("TMPDIR");
    const char *workspace = grant->places.workspace;
    if (!(rule->ops & OPS_WRITING) || path_within(workspace, rule->text))
        return false;
    if (!grant->confined && tmpdir && *tmpdir == '/' &&
        !path_within(workspace, resolve(tmpdir).real) &&
        path_within(rule->text, resolve(tmpdir).real))
        return true;
    bool is_in_tmp = text_equal(parent, "/tmp") || text_equal(parent, "/dev/shm");
    return is_in_tmp ? !rule->type || !grant->confined
                     : !rule->type && text_equal(parent, grant->places.home);
}

static void fold_writes(Folding *folder, const Inputs *inputs)
{
    Strings paths = {0};
    EACH (output, inputs->folders)
        PUSH(paths, *output);
    EACH (use, folder->uses)
        /* After `rm -rf out; mkdir out`, the next run will have something to delete. */
        if (use->ops & OPS_WRITING && (!use->was_in_vain || resolve(use->path).type))
            PUSH(paths, path_to_write(folder->grant, use));
    EACH (shared, folder->tracer->crossed)
        if (!is_too_wide(folder->grant, *shared) && ops_at_hand(folder->grant, *shared) == OPS_ALL)
            PUSH(paths, *shared);
    run_pass(folder, OPS_ALL, paths);
}

static void fold_reads(Folding *folder)
{
    Strings paths = {0};
    EACH (use, folder->uses) {
        if (use->ops & (OP_READ | OP_EXECUTE))
            PUSH(paths, use->path);
        if (use->ops == OP_LIST && !use->is_look)
            PUSH(folder->listed, use->path);
    }
    paths_sort(&folder->listed);
    run_pass(folder, OPS_READING, paths);
}

/* The folders on the way to a granted path exist without a rule. */
static bool exists_anyway(const Folding *folder, const char *path)
{
    return rules_ops_within(folder->covered, path) ||
           rules_ops_below(folder->tracer->unasked, path) ||
           path_within(folder->grant->places.cwd, path);
}

static bool leads_to_any(const char *folder, Strings paths)
{
    EACH (path, paths)
        if (path_within(*path, folder))
            return true;
    return false;
}

static bool needs_listing(const Folding *folder, const Use *use, Strings searched)
{
    bool is_wide = is_too_wide(folder->grant, use->path), exists = exists_anyway(folder, use->path);
    if (use->is_search)
        return false;
    return use->is_look ? !exists && !is_wide && !leads_to_any(use->path, searched)
                        : !(exists && is_wide); /* it will show what is granted */
}

static void fold_listings(Folding *folder)
{
    Strings paths = {0}, searched = {0};
    EACH (use, folder->uses)
        if (use->is_search)
            PUSH(searched, use->path);
    EACH (use, folder->uses)
        if (use->ops == OP_LIST && needs_listing(folder, use, searched))
            PUSH(paths, use->path);
    run_pass(folder, folder->tracer->sandbox->spec.has_file_rules ? OP_LIST : OPS_READING, paths);
}

/* A link is there only if a rule covers it or is spelled through it. */
static void keep_link(Folding *folder, const char *link)
{
    const char *target = resolve(link).real;
    bool is_spelled = false;
    EACH (known, folder->grant->links)
        if (text_equal(known->path, link) && rules_ops_at(folder->tracer->unasked, known->leads_to))
            return;
    EACH (rule, folder->rules) {
        if (path_within(rule->text, target) && text_equal(rule->text, rule->spelled) &&
            can_be_spelled(folder, link)) {
            rule->spelled = path_rebase(rule->text, target, link);
            is_spelled = true;
        }
    }
    unsigned ops = rules_ops_at(folder->covered, target);
    if (!is_spelled && resolve(link).type && (ops || ops_at_hand(folder->grant, target)))
        add_rule(folder, target, link, ops ? ops : OPS_READING);
    else if (!is_spelled && !is_too_wide(folder->grant, path_parent(link)))
        add_rule(folder, path_parent(link), path_parent(link), OPS_READING);
}

/* A link that only an argument leads through. */
static bool needs_no_rule(const Folding *folder, const Inputs *inputs, const char *link)
{
    if (strings_have(inputs->links, link))
        return !rules_ops_within(folder->covered, resolve(link).real);
    return inputs_cover(inputs, &(Use){link});
}

static bool is_needed(const Folding *folder, const Entry *rule)
{
    bool is_gone = !rule->type && !(rule->ops & OPS_WRITING);
    bool is_inherited = text_equal(rule->text, rule->spelled) && !text_equal(rule->text, "/") &&
                        !(rule->ops & ~rules_ops_at(folder->covered, path_parent(rule->text)));
    return !is_gone && !is_inherited && !is_temporary(folder->grant, rule);
}

static int compare_spellings(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->spelled, ((const Entry *)b)->spelled);
}

/* A program that reads this many files in a routine place has come for them, as lscpu does. */
static void choose_uses(Folding *folder, const Inputs *inputs)
{
    Strings wanted = {0}, left_out = {0};
    EACH (pattern, folder->tracer->routine.read) {
        size_t count = 0;
        EACH (use, folder->tracer->uses)
            count += use->routine == *pattern && !use->is_look;
        if (count >= MANY_ROUTINE)
            PUSH(wanted, *pattern);
    }
    EACH (use, folder->tracer->uses) {
        if (inputs_cover(inputs, use))
            continue;
        Use next_time = *use;
        next_time.ops |= inputs_name_output(inputs, use) ? OP_CREATE : 0;
        if (!use->routine || strings_have(wanted, use->routine))
            PUSH(folder->uses, next_time);
        else if (!use->is_look && !strings_have(left_out, use->routine))
            PUSH(left_out, use->routine);
    }
    if (left_out.count)
        warning("the declaration leaves out %s, which programs read at every start and usually do "
                "without",
                text_join(left_out, ", "));
}

Entries fold_uses(const Tracer *tracer, const Inputs *inputs, const Redactor *redactor)
{
    Folding folder = {tracer, tracer->sandbox->grant, redactor};
    Entries rules = {0};
    choose_uses(&folder, inputs);
    fold_writes(&folder, inputs);
    fold_reads(&folder);
    fold_listings(&folder);
    EACH (link, tracer->links)
        if (!rules_ops_at(folder.covered, *link) && !needs_no_rule(&folder, inputs, *link))
            keep_link(&folder, *link);
    EACH (rule, folder.rules) {
        if (!is_needed(&folder, rule))
            continue;
        rule->spelled = places_shorten(&folder.grant->places, rule->spelled);
        if (S_ISDIR(rule->type) && rule->ops & OP_CREATE)
            rule->spelled = fold_spell_folder(rule->spelled);
        PUSH(rules, *rule);
    }
    SORT(rules, compare_spellings);
    return rules;
}
