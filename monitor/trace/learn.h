/* The declaration that covers a traced run. */
#pragma once

#include "monitor/secrets/redact.h"
#include "monitor/trace/state.h"

/* `relayed` holds the connections that went through the relay. */
Policy learn_declaration(const Tracer *tracer, const Attempts *relayed, const Redactor *redactor);
