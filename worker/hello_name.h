/* Reads the server name of a ClientHello. */
#pragma once

#include "ipc/channel.h"
#include "ipc/name_messages.h"

bool hello_prepare(Message *setup);
Reading hello_read(const char *bytes, size_t length);
void hello_serve(Message *request, Message *reply);
