/* Carries the attributes of an old entry over to its twin in a new unit. For use inside this folder. */
#pragma once

#include "rewrite/debug/translation.h"
#include "rewrite/debug/writer.h"

/* The state of making one new unit from an old one. */
struct dw_twin {
	const struct dw_unit *old;
	const struct dw_translation *translation;
	struct dw_writer writer;
	struct map types;        /* from the offset of an old base type in its unit to that of its twin */
	struct map declarations; /* the offsets that dw_note_declaration() has found */
	const struct dw_ranges *code; /* the new code of the current function, or NULL */
	bool lacks_location_list;     /* so far, while the old unit has one */
};

void dw_copy_attribute(struct dw_twin *twin, const struct dw_entry *entry,
		       const struct dw_attribute *attribute);
/* All but those that say where code is, which the caller translates. */
void dw_copy_attributes(struct dw_twin *twin, const struct dw_entry *entry);
