/* The reports of the four `sframe` commands, as text or JSON. */
#pragma once

#include "report/terminal.h"
#include "rewrite/sframe/add.h"
#include "rewrite/sframe/check.h"

struct sframe_report {
	FILE *stream;
	bool is_json;
	bool show_all; /* text does not stop listing after 20 of a kind */
	const struct palette *palette;
	const char *path;
};

void sframe_report_dump(const struct sframe_report *report, const struct sframe_file *file);

/* Whether every address has a row. */
bool sframe_report_lookup(const struct sframe_report *report, const struct sframe_file *file,
			  const uint64_t *addresses, size_t count);

void sframe_report_check(const struct sframe_report *report, const struct sframe_file *file,
			 const struct sframe_check *check);

void sframe_report_add(const struct sframe_report *report, const struct symbols *symbols,
		       const char *output_path, const struct sframe_addition *added);

/* A program or library of a directory. */
struct sframe_tree_file {
	const char *path;
	const char *output;
	const char *refusal; /* why it has no new table, or NULL */
	struct sframe_new_table table;
	size_t omission_count;
};

struct sframe_tree {
	VECTOR(struct sframe_tree_file) files;
	size_t refused_count;
	size_t other_count; /* of regular files that are not in `files` */
};

void sframe_report_add_tree(const struct sframe_report *report, const char *output_path,
			    const struct sframe_tree *tree);
