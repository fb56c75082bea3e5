/* Accepted findings, one to a line: `[CONDITION]... RULE FILE FUNCTION REASON`. docs/gate.md has the details.
 */
#pragma once

#include "report/audit/piece_index.h"
#include "report/audit/record.h"

struct waiver {
	/* The conditions, or NULL. They stand before the rule, where release 0.1 refused them. */
	const char *language;
	const char *source;
	const char *until;
	bool is_expired;

	const char *rule;
	const char *file;
	const char *function;
	const char *reason;
	const char *path; /* of the waiver file */
	size_t line;
	const char *text; /* the whole line */
	bool used;
	size_t next_alike; /* the position plus one of another with the same pieces, or 0 */
};

/* A zeroed set is empty and ready. */
struct waivers {
	VECTOR(struct waiver) all;
	/* A waiver is tried only on the names that hold a literal piece of its patterns. */
	struct piece_index file_pieces;
	struct piece_index function_pieces; /* or of the source, if any function will do */
	struct map by_pieces;               /* from both ids to a position plus one */
	struct arena arena;
};

/* Adds the waivers of one file. `path` must outlive the set, but `text` need not. The error names the line.
 */
bool waivers_load(struct waivers *waivers, const char *path, struct span text, struct error *error);
/* Suppresses the findings that a waiver matches, and marks every such waiver as used. */
void waivers_apply(struct waivers *waivers, struct file_record *file);
void waivers_deinit(struct waivers *waivers);
