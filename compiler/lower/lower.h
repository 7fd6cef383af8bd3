/* From a handler's typed tree to finished IR. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

/* Adds the constants, formats and places that it needs to the plan's heap and program. */
struct ir_handler *lower_handler(struct plan *plan, const struct handler *handler);
