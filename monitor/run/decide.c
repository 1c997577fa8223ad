/* The first half of a launch: everything that can refuse it before anything is started. */
#include "base/clock.h"
#include "base/fd.h"
#include "monitor/gate/admit.h"
#include "monitor/jobs/state.h"
#include "monitor/plan/program.h"
#include "monitor/run/announce.h"
#include "monitor/run/run.h"
#include "monitor/secrets/secrets.h"

Launch *launch_new(const Options *options, OutputUse use)
{
    Launch *launch = arena_alloc(sizeof *launch);
    *launch = (Launch){
        .options = options,
        .report.fd = -1,
        .spool.fd = -1,
        .on_start = -1,
        .writes.journal.store = -1,
        .streams = {.use = use, .redactor = &launch->redactor},
        .started_ms = wall_clock_ms(),
    };
    return launch;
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

static bool check_descriptors(const Launch *launch)
{
    for (int fd = 0; launch->grant->confined && fd <= STDERR_FILENO; fd++)
        if (!check_descriptor(fd))
            return false;
    EACH (fd, launch->options->kept)
        if (launch->grant->confined && !check_descriptor(*fd))
            return false;
    return true;
}

static bool open_spool(Launch *launch)
{
    const Options *options = launch->options;
    if (!output_file_open(options, "spool", options->spool, &launch->spool))
        return false;
    if (launch->spool.fd < 0)
        return true;
    PUSH(launch->streams.spools, (Spool){launch->spool.fd, options->spool, options->spool_limit});
    return true;
}

static bool decide_grant(Launch *launch)
{
    const Options *options = launch->options;
    if (!output_file_open(options, "report", options->report, &launch->report))
        return false;
    const Grant *decided = grant_decide(&options->request);
    if (!decided)
        return false;
    Grant *grant = memcpy(arena_alloc(sizeof *grant), decided, sizeof *grant);
    launch->grant = grant;
    launch->sandbox =
        (Sandbox){.grant = grant, .kept = options->kept, .cgroup = -1, .workshop = -1};
    launch->sandbox.is_learning = options->request.ask_for_all;
    launch->sandbox.is_traced = launch->sandbox.is_learning || (options->trace && grant->confined);
    if (options->trace && !grant->confined)
        say("--trace: the command is not confined, so nothing is refused");
    launch->streams.max_output = grant->granted.max_output;
    if (!secrets_load(grant, true, &launch->redactor) || !open_spool(launch))
        return false;
    const OutputFile *files[] = {&launch->report, &launch->spool};
    for (size_t i = 0; i < COUNT(files); i++)
        if (files[i]->drop.key)
            PUSH(grant->drops, files[i]->drop);
    return announce_grant(options, grant);
}

static bool decide_program(Launch *launch)
{
    Program *program = &launch->sandbox.program;
    Strings notes = {0};
    if (!program_choose(launch->grant, program, &notes))
        return false;
    program_add_hints(launch->grant, &notes);
    EACH (note, notes)
        if (!launch->options->quiet)
            say("%s", *note);
    return true;
}

static bool pass_gate(Launch *launch)
{
    const Options *options = launch->options;
    Program *program = &launch->sandbox.program;
    Admission admission = {launch->grant, program, &launch->redactor, options->agent};
    EACH (assignment, options->assignments)
        PUSH(admission.terms, text_format("--env=%s", *assignment));
    EACH (fd, options->kept)
        PUSH(admission.terms, text_format("--keep-fd=%d", *fd));
    if (options->write_mode != WRITE_DIRECT)
        PUSH(admission.terms,
             text_format("--write-mode=%s", write_mode_names[options->write_mode]));
    bool is_admitted = launch->is_probe || gate_admit(&admission);
    launch->approval = admission.approval;
    program->words = secrets_substitute(launch->grant, program->words);
    return is_admitted;
}

bool launch_decide(Launch *launch)
{
    if (decide_grant(launch) && check_descriptors(launch) && decide_program(launch) &&
        pass_gate(launch))
        return true;
    outcome_from_error(&launch->outcome);
    return false;
}
