/* What can be done to a path. */
#pragma once

typedef enum {
    OP_LIST = 1 << 0,
    OP_READ = 1 << 1,
    OP_CREATE = 1 << 2,
    OP_EDIT = 1 << 3,
    OP_DELETE = 1 << 4,
    OP_EXECUTE = 1 << 5,
    OPS_READING = OP_LIST | OP_READ | OP_EXECUTE,
    OPS_WRITING = OP_CREATE | OP_EDIT | OP_DELETE,
    OPS_ALL = OPS_READING | OPS_WRITING,
} Operation;
