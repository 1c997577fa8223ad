#include "monitor/run/run.h"

#include "base/clock.h"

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

cJSON *run_result_json(const Run *run)
{
    const Sandbox *sandbox = run->has_started ? run->sandbox : NULL;
    Result result = {
        .command = run->options->request.command,
        .started_ms = run->started_ms,
        .outcome = run->outcome,
        .job = run->job.id,
        .approval = run->approval,
        .grant = run->grant,
        .isolation = sandbox ? sandbox->backend->name : NULL,
        .unenforced = sandbox ? sandbox->unenforced : (Strings){0},
        .limits = limits_method_name(run->limits.method),
        .is_stdout_cut = clip_has_cut(&run->streams.each[0].clip),
        .is_stderr_cut = clip_has_cut(&run->streams.each[1].clip),
        .denied = &run->denied,
        .traffic = &run->network.traffic,
        .changes = run->writes.journal.changes,
        .appeared = run->writes.appeared,
        .discarded = run->lost_writes.discarded,
        .declaration = run->learnt,
    };
    EACH (spool, run->streams.spools)
        result.is_spool_cut |= spool->problem != NULL;
    return result_json(&result, &run->redactor);
}

bool run_stages_on_disk(const Run *run)
{
    WriteMode mode = run->options->write_mode;
    return mode != WRITE_DIRECT && (mode != WRITE_EPHEMERAL || !stage_fits_in_memory());
}
