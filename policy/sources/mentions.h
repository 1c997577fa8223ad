/* Skills' scripts that a command names in a way that cordon cannot follow. */
#pragma once

#include "policy/sources/skill.h"

/* The skill of the first script that the words name, however they are quoted or combined. */
Skill mentioned_skill(Strings words, const Places *places);
