#include "monitor/trace/files.h"

#include <stdio.h>

#include "base/fd.h"
#include "monitor/plan/paths.h"
#include "monitor/trace/fold.h"
#include "monitor/trace/locate.h"
#include "monitor/trace/reach.h"
#include "policy/grant/inside.h"
#include "policy/grant/judge.h"

enum { NOTED_MAX = 1024, UNSEARCHED_MAX = 4, SHEBANG_DEPTH = 4 };

/* The outcome for one access, outside the arena. */
typedef struct {
    Use use;
    const char *refused, *key; /* the operation, and the key that would grant it */
    char path[PATH_MAX], remedy[PATH_MAX], reason[512], interpreter[256];
    Buffer links; /* each with its NUL */
} Finding;

static bool makes_name(Intent intent)
{
    return intent >= INTENT_WRITE && intent <= INTENT_REPLACE;
}

/* What the kernel will ask for; 0 if the call fails whatever the grant. */
static unsigned operations_for(Intent intent, const Located *at)
{
    unsigned reading = S_ISDIR(at->type) ? OP_LIST : OP_READ;
    unsigned making = at->is_there ? reading : OP_CREATE;
    const unsigned if_present[] = {
        [INTENT_LOOK] = reading,
        [INTENT_READ] = reading,
        [INTENT_EXECUTE] = S_ISREG(at->type) ? OP_EXECUTE : 0,
        [INTENT_EDIT] = OP_EDIT,
        [INTENT_READ_EDIT] = OP_READ | OP_EDIT,
        [INTENT_WRITE] = OP_EDIT,
        [INTENT_READ_WRITE] = OP_READ | OP_EDIT,
        [INTENT_CREATE] = making,
        [INTENT_CREATE_FOLDER] = making,
        [INTENT_REPLACE] = OP_CREATE | OP_DELETE,
        [INTENT_DELETE] = OP_DELETE,
        [INTENT_CONNECT] = S_ISSOCK(at->type) ? OP_CONNECT : 0,
    };
    return at->type ? if_present[intent] : makes_name(intent) ? OP_CREATE : 0;
}

static void refuse(Finding *finding, const char *operation, const char *key, const char *reason)
{
    finding->refused = operation;
    finding->key = key;
    snprintf(finding->reason, sizeof finding->reason, "%s", reason);
}

static bool was_made(const Tracer *tracer, const char *path)
{
    EACH (use, tracer->uses)
        if (use->ops == OP_CREATE && text_equal(use->path, path))
            return true;
    return false;
}

static void judge_socket(const Tracer *tracer, const Located *at, Finding *finding)
{
    const Grant *grant = tracer->sandbox->grant;
    Answer answer = grant_judge_socket(grant, at->path);
    if (was_made(tracer, at->path))
        finding->use.ops = 0;
    else if (grant->confined && !answer.allowed)
        refuse(finding, "connect", "unix_sockets", answer.reason);
}

/* The path as it is spelled through the link that the sandbox lacks. */
static const char *through_missing_link(const Located *at)
{
    const char *target = resolve(at->missing_link).real;
    return path_within(at->path, target) ? path_rebase(at->path, target, at->missing_link)
                                         : at->missing_link;
}

/* Making or removing a name takes its folder, but cordon can make a granted folder itself. */
static const char *path_to_grant(Operation op, const Located *at, const Use *use)
{
    const char *path = at->missing_link ? through_missing_link(at) : at->path;
    if (op == OP_CREATE && S_ISDIR(use->type))
        return fold_spell_folder(path);
    return op == OP_DELETE || op == OP_CREATE ? path_parent(path) : path;
}

static Answer judge_operation(const Grant *grant, Operation op, const Located *at)
{
    Answer answer = grant_judge(grant, BY_COMMAND, op, at->path, S_ISDIR(at->type));
    if (answer.allowed && at->missing_link)
        return reach_missing_link(grant, at->missing_link);
    if (answer.allowed && !at->is_there && plan_hides(grant, at->path))
        return (Answer){false, HIDDEN_BY_OWN_FOLDER};
    return answer;
}

static void judge_file(const Grant *grant, const Located *at, Finding *finding)
{
    static const Operation order[] = {OP_CREATE, OP_EDIT, OP_DELETE, OP_EXECUTE, OP_READ, OP_LIST};
    if (finding->use.is_look && at->is_there && !at->missing_link) {
        finding->use.ops &= rules_ops_at(grant->view, at->path); /* metadata is never refused */
        return;
    }
    for (size_t i = 0; i < COUNT(order) && !finding->refused; i++) {
        Operation op = order[i];
        Answer answer = finding->use.ops & op ? judge_operation(grant, op, at) : (Answer){true};
        if (answer.allowed)
            continue;
        refuse(finding, ops_names(op).at[0],
               answer.is_final    ? NULL
               : op & OPS_WRITING ? "fs_write"
                                  : "fs_read",
               answer.reason);
        snprintf(finding->remedy, sizeof finding->remedy, "%s",
                 path_to_grant(op, at, &finding->use));
    }
}

/* The kernel opens a script's interpreter without a call of the command's. */
static void find_interpreter(const char *script, Finding *finding)
{
    char start[sizeof finding->interpreter] = "";
    AUTO_FD file = open(script, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0 || read(file, start, sizeof start - 1) < 0 || !text_starts(start, "#!"))
        return;
    const char *word = start + 2 + strspn(start + 2, " \t");
    snprintf(finding->interpreter, sizeof finding->interpreter, "%.*s",
             (int)strcspn(word, " \t\r\n"), word);
}

/* With a rootfs, the host's system folders are beside the point. */
static bool is_images(const Tracer *tracer, const Located *at)
{
    const Grant *grant = tracer->sandbox->grant;
    if (inside_is_image(grant, at->path))
        return true;
    if (!grant->confined || !grant->allowed.rootfs.count || rules_ops_at(grant->view, at->path) ||
        path_within(at->path, grant->places.workspace) || path_within(at->path, grant->places.home))
        return false;
    return at->is_there || routine_is_system(&tracer->routine, at->path);
}

static Use use_of(const Tracer *tracer, Intent intent, const Located *at, unsigned ops)
{
    return (Use){
        .ops = ops,
        .type = intent == INTENT_CREATE_FOLDER && !at->type ? S_IFDIR : at->type,
        .is_look = intent == INTENT_LOOK || (makes_name(intent) && !(ops & OPS_WRITING)),
        .may_be_there =
            (intent == INTENT_WRITE || intent == INTENT_READ_WRITE) && !at->missing_link,
        .is_search = routine_is_search(&tracer->routine, tracer->sandbox->grant, at->path, intent,
                                       S_ISDIR(at->type)),
    };
}

static void judge_use(const Tracer *tracer, Located at, Finding *finding)
{
    const Grant *grant = tracer->sandbox->grant;
    unsigned ops = finding->use.ops;
    if (ops == OP_CONNECT)
        judge_socket(tracer, &at, finding);
    else if (grant->confined)
        judge_file(grant, &at, finding);
    if (ops == OP_EXECUTE && !finding->refused)
        find_interpreter(at.path, finding);
    if (!(ops & ~rules_ops_at(tracer->unasked, at.path)))
        finding->use.ops = 0;
    if (S_ISLNK(at.type) && finding->use.is_look)
        PUSH(at.links, at.path);
    EACH (link, at.links)
        if (!rules_ops_at(tracer->unasked, *link))
            buffer_add(&finding->links, *link, strlen(*link) + 1);
}

/* The sandbox makes some of these up, such as /etc/passwd. */
static bool is_provided(const Tracer *tracer, const char *spelled, const Located *at, unsigned ops)
{
    const Sandbox *sandbox = tracer->sandbox;
    if (ops & (OPS_WRITING | OP_CONNECT))
        return false;
    return sandbox_provides(sandbox, ops & OP_LIST ? OP_LIST : OP_READ, spelled) ||
           (sandbox->has_own_root && at->is_there && !rules_ops_at(sandbox->grant->view, at->path));
}

static void examine(const Tracer *tracer, const Access *access, Finding *finding)
{
    const Grant *grant = tracer->sandbox->grant;
    const char *spelled = path_normalise(access->path);
    Intent intent = access->intent;
    if (routine_is_own(&tracer->routine, spelled))
        return;
    bool changes_name = makes_name(intent) || intent == INTENT_DELETE;
    Located at = locate(tracer, access->path, access->follows_link, changes_name);
    if (!at.path || (at.is_in_scratch && (at.is_there || makes_name(intent))) ||
        routine_is_own(&tracer->routine, at.path))
        return;
    unsigned ops = operations_for(intent, &at);
    const char *routine = routine_probe(&tracer->routine, grant, spelled, intent);
    if (!routine && !text_equal(at.path, spelled))
        routine = routine_probe(&tracer->routine, grant, at.path, intent);
    if (routine && (!ops || is_images(tracer, &at) || is_provided(tracer, spelled, &at, ops)))
        return;
    snprintf(finding->path, sizeof finding->path, "%s", at.path);
    if (is_images(tracer, &at)) {
        if (ops & OPS_WRITING)
            refuse(finding, ops_names(ops & OPS_WRITING).at[0], NULL, IMAGE_IS_READ_ONLY);
    } else if (ops) {
        finding->use = use_of(tracer, intent, &at, ops);
        finding->use.routine = routine;
        judge_use(tracer, at, finding);
    } else if (intent == INTENT_DELETE && !at.is_in_scratch) {
        finding->use = (Use){.ops = OP_DELETE, .was_in_vain = true};
    }
}

static void add_once(Strings *list, const char *text)
{
    if (list->count < NOTED_MAX && !strings_have(*list, text))
        PUSH(*list, text_format("%s", text));
}

static void keep(Tracer *tracer, Finding *finding)
{
    Use *use = &finding->use;
    if (finding->refused && use->is_search) {
        if (tracer->unsearched.count < UNSEARCHED_MAX)
            add_once(&tracer->unsearched, finding->path);
        return;
    }
    bool is_optional = use->routine && strings_have(tracer->routine.any, use->routine);
    if (finding->refused) {
        refusals_add(use->routine ? &tracer->routine_paths : &tracer->refused, &tracer->credentials,
                     (Attempt){finding->refused, finding->path, finding->reason,
                               is_optional ? NULL : finding->key,
                               *finding->remedy ? finding->remedy : finding->path,
                               .is_look = use->is_look, .may_be_there = use->may_be_there});
        return;
    }
    if (is_optional)
        return;
    for (size_t at = 0; !use->routine && at < finding->links.length;
         at += strlen(finding->links.data + at) + 1)
        add_once(&tracer->links, finding->links.data + at);
    bool is_wanted = tracer->sandbox->needs.is_learning
                         ? use->ops && !(S_ISLNK(use->type) && use->is_look)
                         : use->ops == OP_CREATE;
    if (use->ops == OP_CONNECT) {
        add_once(&tracer->sockets, finding->path);
    } else if (is_wanted && tracer->uses.count < USES_MAX) {
        use->path = text_format("%s", finding->path);
        PUSH(tracer->uses, *use);
    }
}

/* True if the access matters to a declaration. Sets `interpreter` to a script's, or empties it. */
static bool note_one(Tracer *tracer, const Access *access, char *interpreter)
{
    Finding finding = {0};
    const void *mark = arena_mark();
    Access goal;
    examine(tracer, access, &finding);
    if (finding.refused && access->intent == INTENT_CREATE_FOLDER &&
        call_mkdir_goal(access, &goal)) {
        buffer_free(&finding.links);
        finding = (Finding){0};
        examine(tracer, &goal, &finding);
    }
    arena_release(mark);
    keep(tracer, &finding);
    buffer_free(&finding.links);
    if (interpreter)
        memcpy(interpreter, finding.interpreter, sizeof finding.interpreter);
    return finding.use.ops && !finding.use.was_in_vain && !finding.use.routine;
}

/* Each ".." needs the folder that it climbs out of. */
static void note_detours(Tracer *tracer, const char *path)
{
    for (const char *dots = path; (dots = strstr(dots, "/../")); dots++) {
        Access folder = {INTENT_LOOK, true};
        memcpy(folder.path, path, (size_t)(dots - path) + 1);
        note_one(tracer, &folder, NULL);
    }
}

void files_note(Tracer *tracer, const Access *access)
{
    Access next = {INTENT_EXECUTE, true};
    if (note_one(tracer, access, next.path))
        note_detours(tracer, access->path);
    for (int depth = 0; depth < SHEBANG_DEPTH && *next.path == '/'; depth++)
        note_one(tracer, &next, next.path);
}

void files_note_move(Tracer *tracer, const Access *from, const Access *to)
{
    char shared[PATH_MAX] = "";
    const void *mark = arena_mark();
    const char *folder = locate(tracer, path_parent(from->path), true, false).path;
    const char *other = locate(tracer, path_parent(to->path), true, false).path;
    if (folder && other && !text_equal(folder, other)) {
        while (!path_within(other, folder))
            folder = path_parent(folder);
        snprintf(shared, sizeof shared, "%s", folder);
    }
    arena_release(mark);
    if (*shared)
        add_once(&tracer->crossed, shared);
}
