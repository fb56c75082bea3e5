/* Makes a profile of one file out of what was counted in another: an older build, or a rewritten one. */
#pragma once

#include "rewrite/profile/profile.h"
#include "rewrite/profile/shapes.h"

/* How often control left a block in each way. */
struct block_exits {
	uint64_t start;
	uint64_t last; /* the address of its last instruction */
	double runs;
	double taken;    /* by that instruction, if it is a conditional branch */
	bool is_counted; /* else it ran as often as branches and the blocks before it led there */
};

/* In the addresses that the profiled build had before any rewrite. */
struct foreign_profile {
	struct build_shapes shapes;
	struct profile records; /* in no order */
	VECTOR(struct block_exits) exits;
};

/* Adds the counts of the functions that the subject has too. `shapes` are the subject's. */
void carry_over(struct profile *profile, struct foreign_profile *foreign, const struct binary *subject,
		struct build_shapes *shapes);
void foreign_profile_deinit(struct foreign_profile *foreign);
