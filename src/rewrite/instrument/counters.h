/* Chooses what a counting build counts, and places for that where it disturbs nothing. */
#pragma once

#include "rewrite/layout/plan.h"
#include "rewrite/profile/counts_file.h"

struct counters {
	struct counting counting; /* first, so that it leads back here */
	const struct plan *plan;
	struct counted_module module;
	uint64_t address;
	struct map returning_flags; /* the functions whose flags some caller reads, by start */
};

void counters_init(struct counters *counters, const struct plan *plan, const char *name);
/* Once the plan is settled. */
void counters_assign(struct counters *counters);
void counters_deinit(struct counters *counters);
