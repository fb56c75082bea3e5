/*
 * The file that instrumented programs count into. It is a row of records, one for each module, all
 * little-endian. Each has a header, its functions, their blocks, and then the counters, which
 * running programs have mapped. isa/MACHINE/counting_startup.s knows the first five numbers of the header.
 */
#pragma once

#include "rewrite/profile/carry.h"

#define COUNTS_MAGIC "ELFVETC1"

enum {
	COUNTS_ALIGNMENT = 65536, /* of records and their counters: the largest size of a page */
	COUNTER_SIZE = 8,
};

/* It has up to two counters, in this order. */
struct counted_block {
	uint32_t start; /* from the start of the function */
	uint32_t last;  /* its last instruction, likewise */
	bool counts_runs;
	bool counts_branch; /* the times that its conditional branch is taken */
};

struct counted_module {
	const char *name;
	struct build_shapes shapes;
	VECTOR(uint32_t) block_counts; /* for each function */
	VECTOR(struct counted_block) blocks;
	size_t counter_count;
};

void counted_module_deinit(struct counted_module *module);

/* The size of the counters in a record, and in memory. */
static inline uint64_t counts_size(const struct counted_module *module)
{
	return align_up((module->counter_count + 1) * COUNTER_SIZE, COUNTS_ALIGNMENT);
}

/* Appends all of a record but its counters. */
void counts_file_describe(struct buffer *record, const struct counted_module *module);

bool counts_file_recognises(struct span bytes);
/* Adds the counts of the subject, and of its older builds. `name` is its file name. */
bool counts_file_read(struct profile *profile, struct span bytes, const struct binary *subject,
		      const char *name, struct error *error);
