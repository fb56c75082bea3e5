/* What the two SARIF 2.1.0 formats share: one run, whose results the caller writes. */
#pragma once

#include "base/map.h"
#include "report/audit/writer.h"

struct sarif {
	struct json_stream json;
	json_t *notifications;
	size_t most_notifications; /* 0: no limit */
	size_t notifications_left_out;
	/* For the addresses in relocatable files: an array, and an object with each name's position in it. */
	json_t *sections;
	json_t *section_positions;
};

/* Leaves the array of results open. `has_addresses` gives each location the address of its instruction. */
void sarif_begin(struct sarif *sarif, FILE *stream, bool has_addresses);
/* Adds a notification if the file could not be read. */
void sarif_note_file(struct sarif *sarif, const struct file_record *file);
/* `warning` is one more notification, or NULL. */
void sarif_end(struct sarif *sarif, const struct report *report, const char *warning);

/* `advice` follows the message, and may be NULL. */
json_t *sarif_result(struct sarif *sarif, const struct file_record *file,
		     const struct finding_record *finding, const char *advice);
json_t *sarif_message(const char *text);

/* A hash that survives a relink and a new version. */
uint64_t sarif_identity(uint64_t file_identity, const struct finding_record *finding);
/* `seen` counts the results of the file that have the same identity. */
void sarif_set_fingerprints(json_t *result, uint64_t identity, struct map *seen);
