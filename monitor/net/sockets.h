/* Sockets that belong to the sandbox's network namespace. */
#pragma once

#include "monitor/workers/worker.h"

/* A new non-blocking TCP socket, or -1 with errno set and the error recorded. `worker` starts as
 * {0}, and is owed a worker_stop. */
int sandbox_socket(Worker *worker, int any_socket_of_the_namespace, int family);
