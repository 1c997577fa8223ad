/* What the unit tests share: cmocka, policies from text, and a folder tree to decide grants in. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own, and cmocka's fail_msg is built on this one */

#include "base/fd.h"
#include "policy/grant/grant.h"

#define expect(condition, ...) \
    ((condition) ? (void)0     \
                 : (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__)))
#define expect_text(input, found, wanted) \
    expect(text_equal(found, wanted), "%s: found \"%s\", wanted \"%s\"", input, found, wanted)
#define expect_part(input, found, part) \
    expect(strstr(found, part), "%s: \"%s\" lacks \"%s\"", input, found, part)
#define EACH_ROW(row, table) \
    for (const __typeof__((table)[0]) *row = (table); row < (table) + COUNT(table); row++)

Policy ceiling_from(const char *text);
/* A key's value as `explain` shows it. */
const char *shown(const Policy *policy, const char *key);

/* Makes a fresh folder with home/ and work/ in it, and enters work/. */
int tree_set_up(void **state);
int tree_tear_down(void **state);
#define tree_test(test) cmocka_unit_test_setup_teardown(test, tree_set_up, tree_tear_down)
/* A path from work/, made absolute. */
const char *tree_path(const char *path);
/* These make the folders above `path` too. */
void tree_file(const char *path, const char *contents);
void tree_link(const char *path, const char *target);
/* The grant for `command` under a ceiling with that text. */
const Grant *tree_grant(const char *ceiling, const char *command);
/* Every drop, a line each. */
const char *drops_of(const Grant *grant);
bool may(const Grant *grant, Operation op, const char *path);
