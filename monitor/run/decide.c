#include "monitor/run/decide.h"

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/gate/admit.h"
#include "monitor/net/shared_ports.h"
#include "monitor/run/announce.h"
#include "monitor/secrets/secrets.h"
#include "monitor/secrets/stand_in.h"
#include "monitor/sessions/member.h"
#include "policy/grant/decide.h"

/* Paths can be opened from a folder's descriptor, which would lead around the mounts. */
static bool check_descriptor(int fd)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return fail_errno("cannot examine descriptor %d", fd);
    return !S_ISDIR(info.st_mode) ||
           fail("descriptor %d is a folder, which would lead out of the sandbox; grant its path "
                "instead",
                fd);
}

static bool check_descriptors(const Run *run)
{
    for (int fd = 0; run->grant->confined && fd <= STDERR_FILENO; fd++)
        if (!check_descriptor(fd))
            return false;
    EACH (fd, run->options->kept)
        if (run->grant->confined && !check_descriptor(*fd))
            return false;
    return true;
}

static bool open_spool(Run *run)
{
    const Options *options = run->options;
    if (!output_file_open(options, "spool", options->spool, &run->spool))
        return false;
    if (run->spool.fd < 0)
        return true;
    PUSH(run->streams.spools, (Spool){run->spool.fd, options->spool, options->spool_limit});
    return true;
}

static bool decide_grant(Run *run)
{
    const Options *options = run->options;
    if (!output_file_open(options, "report", options->report, &run->report))
        return false;
    const Grant *decided = grant_decide(&options->request);
    if (!decided)
        return false;
    Grant *grant = memcpy(arena_alloc(sizeof *grant), decided, sizeof *grant);
    shared_ports_settle(grant, &options->request.flags);
    run->grant = grant;
    run->needs = (SandboxNeeds){
        .grant = grant,
        .assignments = options->assignments,
        .kept = options->kept,
        .fails_on_denied = options->fail_on_denied,
        .is_learning = options->request.ask_for_all,
        .is_traced = options->request.ask_for_all || (options->trace && grant->confined),
    };
    if (options->trace && !grant->confined)
        say("--trace: the command is not confined, so nothing is refused");
    run->streams.max_output = grant->granted.max_output;
    /* `explain --strict` checks declarations on machines that have none of their secrets. */
    bool is_lint = run->purpose == RUN_REHEARSAL && options->strict && !options->can;
    if (!secrets_load(grant, !is_lint, &run->redactor) || !hidden_check(grant) ||
        !stand_in_check(grant) || !open_spool(run))
        return false;
    const OutputFile *files[] = {&run->report, &run->spool};
    for (size_t i = 0; i < COUNT(files); i++)
        if (files[i]->drop.key)
            PUSH(grant->drops, files[i]->drop);
    return member_share(grant, &run->needs, run->streams.use == OUTPUT_DISCARD) &&
           announce_grant(options, grant, run->purpose != RUN_REHEARSAL);
}

static bool decide_program(Run *run)
{
    Program *program = &run->needs.program;
    Strings notes = {0};
    if (!program_choose(run->grant, program, &notes))
        return false;
    program_add_hints(run->grant, &notes);
    EACH (note, notes)
        warning("%s", *note);
    return true;
}

static bool pass_gate(Run *run)
{
    const Options *options = run->options;
    Program *program = &run->needs.program;
    Admission admission = {run->grant, program, &run->redactor, options->agent};
    EACH (assignment, options->assignments)
        PUSH(admission.terms, text_format("--env=%s", *assignment));
    EACH (fd, options->kept)
        PUSH(admission.terms, text_format("--keep-fd=%d", *fd));
    if (options->write_mode != WRITE_DIRECT)
        PUSH(admission.terms,
             text_format("--write-mode=%s", write_mode_names[options->write_mode]));
    EACH (home, run->grant->allowed.home)
        PUSH(admission.terms, text_format("--home=%s", home->text));
    if (options->session)
        PUSH(admission.terms, text_format("--session=%s", options->session));
    if (run->purpose != RUN_REAL)
        return run->purpose == RUN_PROBE || gate_foresee(&admission);
    bool is_admitted = gate_admit(&admission);
    run->approval = admission.approval;
    program->words = secrets_substitute(run->grant, program->words);
    return is_admitted;
}

bool run_decide(Run *run)
{
    bool has_command = run->options->request.command.count; /* `explain` may go without */
    if (decide_grant(run) && check_descriptors(run) &&
        (!has_command || (decide_program(run) && pass_gate(run))))
        return true;
    outcome_from_error(&run->outcome);
    return false;
}
