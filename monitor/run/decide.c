/* The first half of a launch: everything that can refuse it before anything is started. */
#include "policy/grant/decide.h"
#include "base/clock.h"
#include "base/fd.h"
#include "monitor/gate/admit.h"
#include "monitor/jobs/state.h"
#include "monitor/plan/program.h"
#include "monitor/run/announce.h"
#include "monitor/run/run.h"
#include "monitor/secrets/secrets.h"

Run *run_new(const Options *options, OutputUse use)
{
    Run *run = arena_alloc(sizeof *run);
    *run = (Run){
        .options = options,
        .report.fd = -1,
        .spool.fd = -1,
        .on_start = -1,
        .writes.journal.store = -1,
        .streams = {.use = use, .redactor = &run->redactor},
        .started_ms = wall_clock_ms(),
    };
    return run;
}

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
    run->grant = grant;
    run->sandbox =
        (Sandbox){.grant = grant, .kept = options->kept, .cgroup = -1, .socket_factory = -1};
    run->sandbox.is_learning = options->request.ask_for_all;
    run->sandbox.is_traced = run->sandbox.is_learning || (options->trace && grant->confined);
    if (options->trace && !grant->confined)
        say("--trace: the command is not confined, so nothing is refused");
    run->streams.max_output = grant->granted.max_output;
    if (!secrets_load(grant, true, &run->redactor) || !open_spool(run))
        return false;
    const OutputFile *files[] = {&run->report, &run->spool};
    for (size_t i = 0; i < COUNT(files); i++)
        if (files[i]->drop.key)
            PUSH(grant->drops, files[i]->drop);
    return announce_grant(options, grant);
}

static bool decide_program(Run *run)
{
    Program *program = &run->sandbox.program;
    Strings notes = {0};
    if (!program_choose(run->grant, program, &notes))
        return false;
    program_add_hints(run->grant, &notes);
    EACH (note, notes)
        if (!run->options->quiet)
            say("%s", *note);
    return true;
}

static bool pass_gate(Run *run)
{
    const Options *options = run->options;
    Program *program = &run->sandbox.program;
    Admission admission = {run->grant, program, &run->redactor, options->agent};
    EACH (assignment, options->assignments)
        PUSH(admission.terms, text_format("--env=%s", *assignment));
    EACH (fd, options->kept)
        PUSH(admission.terms, text_format("--keep-fd=%d", *fd));
    if (options->write_mode != WRITE_DIRECT)
        PUSH(admission.terms,
             text_format("--write-mode=%s", write_mode_names[options->write_mode]));
    bool is_admitted = run->is_probe || gate_admit(&admission);
    run->approval = admission.approval;
    program->words = secrets_substitute(run->grant, program->words);
    return is_admitted;
}

bool run_decide(Run *run)
{
    if (decide_grant(run) && check_descriptors(run) && decide_program(run) && pass_gate(run))
        return true;
    outcome_from_error(&run->outcome);
    return false;
}
