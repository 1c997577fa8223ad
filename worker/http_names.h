/* Reads the hosts that an HTTP/1 request names and where it ends, and a proxy's reply. */
#pragma once

#include "ipc/channel.h"
#include "ipc/name_messages.h"

bool http_names_prepare(Message *setup);
Reading http_names_read(Unit unit, const char *bytes, size_t length);
void http_names_serve(Message *request, Message *reply);
