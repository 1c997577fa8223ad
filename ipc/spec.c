#include "ipc/spec.h"

static void wire_step(Wire *wire, MountStep *step)
{
    WIRE_VALUE(wire, step->kind);
    wire_text(wire, &step->target);
    WIRE_VALUE(wire, step->attributes);
    WIRE_VALUE(wire, step->ops);
    WIRE_VALUE(wire, step->size);
    if (step->kind == STEP_FILE && step->size) {
        step->source = wire->is_reading ? arena_alloc((size_t)step->size) : step->source;
        wire_bytes(wire, (char *)step->source, (size_t)step->size);
    } else {
        wire_text(wire, &step->source);
    }
    WIRE_VALUE(wire, step->layer);
    WIRE_VALUE(wire, step->withheld);
}

/* The whole structure goes first, so that no plain field can be forgotten. Each pointer in it is
 * then replaced by what it points to. */
void wire_sandbox_spec(Wire *wire, SandboxSpec *spec)
{
    WIRE_VALUE(wire, *spec);
    WIRE_COUNT(wire, spec->steps);
    EACH (step, spec->steps)
        wire_step(wire, step);
    wire_text(wire, &spec->scratch);
    wire_text(wire, &spec->store);
    wire_text(wire, &spec->cwd);
    WIRE_COUNT(wire, spec->published);
    EACH (port, spec->published)
        WIRE_VALUE(wire, *port);
    if (wire->is_reading)
        spec->brokered_files.data = arena_alloc(spec->brokered_files.length);
    wire_bytes(wire, spec->brokered_files.data, spec->brokered_files.length);
    WIRE_COUNT(wire, spec->kept);
    EACH (fd, spec->kept)
        WIRE_VALUE(wire, *fd);
}

void wire_command_spec(Wire *wire, CommandSpec *spec)
{
    WIRE_VALUE(wire, *spec);
    wire_text(wire, &spec->path);
    wire_strings(wire, &spec->words);
    wire_strings(wire, &spec->environment);
    wire_strings(wire, &spec->denied_syscalls);
    WIRE_COUNT(wire, spec->trace_filter);
    EACH (instruction, spec->trace_filter)
        WIRE_VALUE(wire, *instruction);
}
