/*
 * The modules of the running process. A snapshot of them never changes while walkers use it: an update
 * publishes another, and empties the old one when its last walker has left.
 */
#pragma once

#include "sframe/cache.h"

#include <pthread.h>

struct loaded_module {
	struct elfvet_sframe *table;
	const void *segments; /* where its program headers were, which tells it from the others */
	/* It cannot be unloaded, so its table is read in place. Others have a copy. */
	bool is_permanent;
	unsigned snapshot_count; /* of those that list it */
};

/* One executable segment. */
struct loaded_code {
	uint64_t start;
	uint64_t size;
	struct loaded_module *module;
	bool stays_readable;
};

struct snapshot_contents {
	struct sframe_caches *caches; /* NULL in an empty snapshot */
	struct loaded_code *code;     /* by start */
	size_t code_count;
	struct loaded_module **modules;
	size_t module_count;
	unsigned long long loads, unloads; /* so far, as the dynamic loader counts them */
};

/* It is reused and not freed, so a walker may count itself in before it knows that this one is current. */
struct sframe_snapshot {
	atomic_uint walkers;
	struct snapshot_contents contents;
	struct sframe_snapshot *next;
};

struct elfvet_sframe_process {
	struct sframe_snapshot *_Atomic current;
	pthread_mutex_t updating;
	struct sframe_snapshot *snapshots; /* all of them */
};

/* Signal-safe, like sframe_snapshot_leave(), which must follow. */
static inline struct sframe_snapshot *sframe_snapshot_enter(const struct elfvet_sframe_process *process)
{
	for (;;) {
		struct sframe_snapshot *snapshot = process->current;

		snapshot->walkers++;
		if (snapshot == process->current)
			return snapshot;
		snapshot->walkers--;
	}
}

static inline void sframe_snapshot_leave(struct sframe_snapshot *snapshot)
{
	snapshot->walkers--;
}

/* The .eh_frame of a module at `pc` that was loaded after `listed` was made, if there is one. Signal-safe. */
bool sframe_find_unlisted(const struct snapshot_contents *listed, uint64_t pc, struct elfvet_sframe *table);
