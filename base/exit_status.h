/* The exit statuses that are cordon's own. */
#pragma once

enum {
    EXIT_UNFINISHED = 75,
    EXIT_TIMEOUT = 124,
    EXIT_CORDON = 125,
    EXIT_REFUSED = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};
