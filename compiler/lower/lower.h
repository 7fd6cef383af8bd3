/* Lowering: it turns a handler's typed tree into finished IR. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

/* Also adds the constants, formats and fault locations that the handler needs to the plan's heap and
 * program. */
struct ir_handler *lower_handler(struct plan *plan, const struct handler *handler);
