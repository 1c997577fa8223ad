/* How much of a command's writing cordon keeps track of, so that its own memory stays bounded. */
#pragma once

enum { CHANGES_MAX_PATHS = 500000, CHANGES_MAX_BYTES = 64 << 20 };
