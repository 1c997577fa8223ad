/* The kernel's means for a process to confine itself, as the sandbox and the workers share them. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

/* One of the lists in profiles/syscalls/, compiled by the build. */
typedef struct {
    const struct sock_filter *code;
    unsigned short length;
} Filter;

/* Newer than the headers of the oldest supported distributions. */
typedef struct {
    uint64_t handled_files, handled_network, scoped;
} RulesetAttributes;

/* Returns what seccomp(2) does. */
int confine_load_filter(const Filter *filter, unsigned long flags);
/* Every right on files, every right on TCP ports and every scope that this ABI has. */
RulesetAttributes confine_landlock_everything(int abi);
/* Records why it failed. */
bool confine_drop_capabilities(void);
