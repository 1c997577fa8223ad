#include "tests/unit/support.h"

#include <ftw.h>
#include <stdio.h>

#include "policy/grant/decide.h"
#include "policy/grant/explain.h"
#include "policy/grant/judge.h"

static const char *tree;

Policy ceiling_from(const char *text)
{
    Policy ceiling;
    expect(ceiling_parse(text, "c.yml", &ceiling), "%s: %s", text, error_message());
    return ceiling;
}

const char *shown(const Policy *policy, const char *key)
{
    return text_join(key_show(key_named(key), policy), " ");
}

const char *tree_path(const char *path)
{
    return path_normalise(text_format("%s/work/%s", tree, path));
}

int tree_set_up(void **)
{
    const char *made = mkdtemp(text_format("/tmp/cordon-unit-XXXXXX"));
    assert_non_null(made);
    tree = resolve(made).real;
    assert_true(make_folders(AT_FDCWD, tree_path("."), 0700));
    assert_true(make_folders(AT_FDCWD, tree_path("../home"), 0700));
    return chdir(tree_path(".")) || setenv("HOME", tree_path("../home"), 1) ||
           setenv("PATH", "/usr/bin:/bin", 1) || unsetenv("CORDON_CEILING") ||
           unsetenv("XDG_CONFIG_HOME") || unsetenv("XDG_STATE_HOME");
}

static int remove_one(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

int tree_tear_down(void **)
{
    return chdir("/") || nftw(tree, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

void tree_file(const char *path, const char *contents)
{
    assert_true(make_folders(AT_FDCWD, path_parent(tree_path(path)), 0700));
    AUTO_FD fd = open(tree_path(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
    assert_true(fd >= 0 && write_all(fd, contents, strlen(contents)));
}

void tree_link(const char *path, const char *target)
{
    assert_true(make_folders(AT_FDCWD, path_parent(tree_path(path)), 0700));
    assert_int_equal(symlink(target, tree_path(path)), 0);
}

const Grant *tree_grant(const char *ceiling, const char *command)
{
    Request request = {.command = text_split(command, " "), .flags = policy_empty("flags")};
    if (ceiling) {
        tree_file("../ceiling.yml", ceiling);
        PUSH(request.ceilings, tree_path("../ceiling.yml"));
    }
    const Grant *grant = grant_decide(&request);
    expect(grant, "%s", error_message());
    return grant;
}

const char *drops_of(const Grant *grant)
{
    Strings lines = {0};
    EACH (dropped, grant->drops)
        PUSH(lines, explain_drop(dropped));
    return text_join(lines, "\n");
}

bool may(const Grant *grant, Operation op, const char *path)
{
    return grant_judge(grant, BY_COMMAND, op, tree_path(path), false).allowed;
}
