/* What the readers of the three formats share. For use inside this folder. */
#pragma once

#include "base/lines.h"
#include "base/map.h"
#include "isa/machine.h"
#include "rewrite/profile/profile.h"

/* In place of an address that is said to be in this file, but holds no code there. */
#define PROFILE_MISFIT (UINT64_MAX - 1)

struct profile_reader {
	struct profile *profile;
	const struct profile_subject *subject;
	const struct machine *machine;
	struct error *error;
	uint64_t base;  /* the address of the first loaded segment */
	char *build_id; /* in hex; empty if the file has none */

	struct lines lines;
	VECTOR(char *) fields; /* of the current line; at least one */
	bool starts_with_tab;

	struct map branch_index, run_index, sample_index;
	double fitting_weight;
	double misfit_weight;
	size_t first_misfit_line;
	struct error elsewhere; /* what to say if no record is for this file */
};

/* Moves to the next line that is neither blank nor a comment. */
bool reader_next_line(struct profile_reader *reader);
/* Always false. Names the current line. */
bool reader_fail(struct profile_reader *reader, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A whole string as a number; hex may start with 0x. */
bool parse_hex(const char *text, uint64_t *value);
bool parse_decimal(const char *text, uint64_t *value);
/* Reads field number `index` as a count, or fails the line. */
bool reader_count(struct profile_reader *reader, size_t index, uint64_t *count);

/* `address` if an instruction can stand there, else PROFILE_MISFIT. */
uint64_t reader_code_address(const struct profile_reader *reader, uint64_t address);

/* Each address is a result of reader_code_address(), or PROFILE_OUTSIDE. */
void reader_add_branch(struct profile_reader *reader, uint64_t from, uint64_t to, uint64_t count);
void reader_add_run(struct profile_reader *reader, uint64_t from, uint64_t to, uint64_t count);
void reader_add_sample(struct profile_reader *reader, uint64_t address, uint64_t count);
/* Whether the instruction at `from`, which is code of this file, can send control to `to`. */
bool reader_can_branch(const struct profile_reader *reader, uint64_t from, uint64_t to);

/* `recognises` looks at the first line, and `read` goes on from that same line. */
struct profile_format {
	const char *name;
	bool (*recognises)(const struct profile_reader *reader);
	bool (*read)(struct profile_reader *reader);
};

extern const struct profile_format format_aggregated;
extern const struct profile_format format_fdata;
extern const struct profile_format format_perf_script;
