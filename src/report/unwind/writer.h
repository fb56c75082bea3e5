/* What the three unwind reports share: where they go, and how a function and a row are written. */
#pragma once

#include "cfi/text.h"
#include "report/json.h"
#include "report/terminal.h"
#include "report/unwind/file.h"

struct ra_state_changes {
	VECTOR(uint64_t) offsets;
	enum cfi_ra_state state; /* of the last row; a function begins unsigned */
};

struct unwind_writer {
	FILE *stream;
	bool is_json;
	const struct palette *palette;
	struct json_stream json;
	struct cfi_text text; /* what is not yet written to the stream */
	struct cfi_rows rows;
	struct ra_state_changes changes;
};

/* In JSON this opens the document. */
void unwind_writer_init(struct unwind_writer *writer, FILE *stream, bool is_json, bool colored,
			const struct unwind_file *file);
/* Writes what is pending, and in JSON closes the document. */
void unwind_writer_finish(struct unwind_writer *writer);
void unwind_writer_flush(struct unwind_writer *writer);

/* Starts writer->rows on an FDE. Stepping them with unwind_writer_next() fills in writer->changes. */
void unwind_writer_begin(struct unwind_writer *writer, const struct unwind_file *file,
			 const struct cfi_fde *fde);
bool unwind_writer_next(struct unwind_writer *writer);

/* These add to writer->text. The rules are those of the current row: columns, or JSON members. */
void unwind_put_rules_text(struct unwind_writer *writer);
void unwind_put_rules_json(struct unwind_writer *writer, const struct unwind_file *file);
/* "+4, +28" */
void unwind_put_changes(struct unwind_writer *writer);
/* The state and, if the PC was used, the offset at which: "signed-with-pc(+4)". */
void unwind_put_ra_state(struct cfi_text *text, const struct cfi_rows *rows);

/* The demangled name, or "(no symbol)", straight to the stream. */
void unwind_write_name(struct unwind_writer *writer, const char *name);

json_t *unwind_changes_json(const struct unwind_writer *writer);
/* Appends the file's damage to a JSON array, and gives the array. */
json_t *unwind_damage_json(json_t *array, struct unwind_file *file);
