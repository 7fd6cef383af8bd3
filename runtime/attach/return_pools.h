/* A kretprobe has a pool with a record for each call in progress. A kretprobe created through a perf event
 * has as few as ten, which a few sleeping threads use up. One defined in tracefs can have thousands. */
#pragma once

#include "runtime/attach/links.h"

/* Attaches a return probe with the event's `pool_calls`. Fails if tracefs cannot be written. */
int attach_with_return_pool(struct attachments *attachments, const struct hook *hook, int program_fd);

/* Once the links are closed, removes this run's definitions from tracefs, and any that a killed run has left.
 */
void remove_return_pools(const struct attachments *attachments);
