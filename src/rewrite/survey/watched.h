/* Code that the kernel or a tracer knows by its address, and that a rewrite must therefore not move. */
#pragma once

#include "elf/pointers.h"
#include "rewrite/study/binary.h"

enum watcher {
	WATCHER_RSEQ,    /* the kernel restarts a sequence only if the pc lies within it */
	WATCHER_PATCHER, /* a tracer writes over the nops of a patchable entry */
	WATCHER_PROBE,   /* a tracer puts a breakpoint on a SystemTap probe */
};

struct watched_range {
	uint64_t start;
	uint64_t end;
	enum watcher watcher;
};

struct watched_code {
	VECTOR(struct watched_range) ranges; /* by start; they may overlap */
};

void watched_code_find(struct watched_code *watched, const struct binary *binary,
		       const struct pointers *pointers);
void watched_code_deinit(struct watched_code *watched);
