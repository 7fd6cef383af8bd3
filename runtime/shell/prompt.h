/* The interactive shell (-i). */
#pragma once

#include "runtime/cli/actions.h"

bool run_shell(const struct invocation *invocation);
