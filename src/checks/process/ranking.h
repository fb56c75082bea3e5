/* Ranks libraries by the number of programs in which they spoil a protection. */
#pragma once

#include "checks/process/protections.h"

struct ranked_library {
	const struct system_file *file;
	size_t programs;
	size_t by_check[MOST_CHECKS];
	size_t alone;       /* the programs in which it is the only spoiler of some protection */
	size_t last_spoilt; /* the numbers of the latest programs that those two counted */
	size_t last_alone;
};

struct ranking {
	check_set counted;
	size_t programs;
	VECTOR(struct ranked_library) libraries;
	struct map positions; /* from a file's number to 1 + a position, until the libraries are sorted */
};

void ranking_add(struct ranking *ranking, const struct process *process,
		 const struct process_verdict *verdict);
/* The worst first. Nothing may be added afterwards. */
void ranking_sort(struct ranking *ranking);
void ranking_deinit(struct ranking *ranking);
