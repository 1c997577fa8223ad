/* Writing YAML. */
#pragma once

#include "base/json.h"

/* A list or a map, in brackets on one line or as a block, without a final newline. */
const char *yaml_text(const cJSON *value, bool is_flow);
