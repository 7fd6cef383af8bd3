/* Serves the entry and the return of the same kernel functions with one kprobe_multi link, a "session". */
#pragma once

#include "runtime/attach/links.h"

/* Joins such groups, which must be prepared. The group of the entries gets the session's program. */
void join_sessions(struct attachments *attachments);
