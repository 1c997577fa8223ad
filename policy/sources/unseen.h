/* Declarations that stand where cordon does not read them. */
#pragma once

/* For a SKILL.md in which no key was found: warns of the first line that looks like one. */
void unseen_warn(const char *text, const char *file);
