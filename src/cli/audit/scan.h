/*
 * Audits all that the operands hold. Each thread takes whichever step is due: it opens a file on disk,
 * unpacks a member, audits one, or reports a record. Records are reported in the order of the walk.
 *
 * A file is opened only when all the open ones are taken, and a thread audits what it has unpacked before it
 * does anything else. So there is at most one open package and one unpacked member for each thread.
 */
#pragma once

#include "cli/audit/cache.h"
#include "cli/audit/reporting.h"

/* `cache` may be NULL. */
void scan_operands(const struct invocation *invocation, const struct collect_options *options,
		   struct cache *cache, struct reporting *reporting);
