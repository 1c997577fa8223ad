/* The sandbox's file system as a list of steps. Building it changes nothing; mounts.c carries it
 * out. */
#pragma once

#include "policy/grant/grant.h"

typedef enum {
    STEP_FOLDER, /* an empty folder */
    STEP_FILE,   /* a file that holds `source` */
    STEP_LINK,   /* a link to `source`, unless the host's own is already there */
    STEP_TMPFS,  /* of `size` bytes */
    STEP_PROC,
    STEP_DEVPTS,
    STEP_BIND,    /* the host's `source` */
    STEP_REBIND,  /* the sandbox's own `source` */
    STEP_OVERLAY, /* the host's `source`, with writes going to `layer` in the store */
    STEP_MASK,    /* something unreadable, on top of the target */
    STEP_RULE,    /* no mount: only a Landlock rule */
    STEP_SEAL,    /* makes a tmpfs read-only */
} MountStepKind;

/* Beside the operations: the right to connect to a Unix socket of the host. */
enum { OP_CONNECT = OPS_ALL + 1 };

typedef struct {
    MountStepKind kind;
    const char *target; /* in the sandbox */
    const char *source;
    unsigned attributes; /* MOUNT_ATTR_ flags, besides nosuid */
    unsigned ops;        /* what Landlock allows at and below the target */
    int64_t size;
    size_t layer;
} MountStep;

/* A link to a granted path from a scratch folder, where the command is free to replace it. */
typedef struct {
    const char *name;   /* below the plan's `own` folder: home/.gitconfig */
    const char *shown;  /* for messages: ~/.gitconfig */
    const char *target; /* what the link holds */
    const char *real;   /* the host's path that it stands for */
} ScratchLink;

typedef struct {
    VEC(MountStep) steps;
    VEC(ScratchLink) scratch_links;
    const char *own; /* the folder that holds the scratch home and /tmp */
    bool has_pins;   /* mounts keep names in a writable folder from being moved */
} Plan;

/* Paths inside the grant that are held back from it, by a glob or a guard. */
enum { MASK_READ_ONLY = 1, MASK_HIDDEN = 3 };
typedef struct {
    Entries rules;     /* canonical, with COVER_ values for operations */
    Strings protected; /* sorted: what `protect` alone matched */
    Strings pins;      /* sorted: the folders and links that lead to them */
} Masks;

struct Sandbox;
/* Also sets the sandbox's home, tmp and cwd. */
bool plan_build(struct Sandbox *sandbox);
/* The same where Landlock confines alone: only folders, links and rules, at the host's paths. */
bool plan_landlock_only(struct Sandbox *sandbox);
/* Whether a mount's flags alone can hold a path to these operations. */
bool ops_fit_mounts(const Entry *rule);
/* Whether the sandbox's own /tmp or /dev stands in front of a path that the view holds. */
bool plan_hides(const Grant *grant, const char *path);
