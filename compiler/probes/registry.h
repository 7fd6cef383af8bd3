/* Every provider, by name. */
#pragma once

#include "compiler/probes/provider.h"

extern const struct provider lifetime_provider;
extern const struct provider timer_provider;
