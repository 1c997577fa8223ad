#include "ipc/gateway.h"

void wire_gateway_spec(Wire *wire, GatewaySpec *spec)
{
    WIRE_COUNT(wire, spec->secrets);
    EACH (secret, spec->secrets) {
        wire_text(wire, &secret->name);
        wire_text(wire, &secret->value);
        wire_text(wire, &secret->stand_in);
        wire_strings(wire, &secret->sites);
        wire_strings(wire, &secret->headers);
    }
    WIRE_COUNT(wire, spec->rule_lists);
    EACH (rules, spec->rule_lists)
        wire_strings(wire, rules);
}

void wire_gateway_note(Wire *wire, GatewayNote *note)
{
    WIRE_VALUE(wire, note->id);
    WIRE_VALUE(wire, note->port);
    WIRE_VALUE(wire, note->sent);
    WIRE_VALUE(wire, note->received);
    wire_text(wire, &note->subject);
    wire_text(wire, &note->text);
}
