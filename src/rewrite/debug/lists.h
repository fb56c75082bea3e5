/* Reads range lists and location lists, as they are before DWARF 5 and since. For use inside this folder. */
#pragma once

#include "rewrite/debug/unit.h"

struct dw_location {
	struct address_range range;
	struct span expression; /* empty in a range list */
};

struct dw_locations {
	VECTOR(struct dw_location) list;
};

/* The code of an entry, in the order in which it is given. False if the entry does not say. */
bool dw_read_ranges(const struct dw_unit *unit, const struct dw_entry *entry, struct dw_ranges *ranges);

/* Whether an attribute that gives a location does so by a list. */
bool dw_is_location_list(const struct dw_unit *unit, const struct dw_attribute *attribute);
void dw_read_locations(const struct dw_unit *unit, const struct dw_attribute *attribute,
		       struct dw_locations *locations);

static inline void dw_ranges_deinit(struct dw_ranges *ranges)
{
	vector_deinit(&ranges->list);
}

static inline void dw_locations_deinit(struct dw_locations *locations)
{
	vector_deinit(&locations->list);
}
