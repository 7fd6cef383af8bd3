/* Sorts hooks into groups that share one loaded program, and loads those programs on other threads. */
#pragma once

#include "runtime/attach/links.h"

/* Fills attachments.groups and starts to load them. Until finish_loading(), other threads use the maps and
 * the groups, but nothing else. */
void start_loading(struct attachments *attachments, const struct program *program);
/* Waits for the loads, and leaves the programs to attachments.programs. It may be called again. */
void finish_loading(struct attachments *attachments);

/* Loads a group again, for its usual hooks, if a diversion or a session has failed. */
void load_undiverted(struct attachments *attachments, struct group *group);
