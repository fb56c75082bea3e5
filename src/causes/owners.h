/* Decides whom each function with findings is put down to. Functions with one owner make one cause. */
#pragma once

#include "causes/origin.h"
#include "causes/topics.h"

enum owner_kind {
	OWNER_FILE,       /* of a finding that has no place */
	OWNER_NEARLY_ALL, /* the build as a whole */
	OWNER_LANGUAGE,   /* Go or Rust */
	OWNER_LINKER,
	OWNER_START_FILES,
	OWNER_SOURCE,
	OWNER_COMPILER,
	OWNER_RUN,       /* neighbouring functions */
	OWNER_SCATTERED, /* what is left when there are too many of the others */
};

/* A function that has findings of one topic. */
struct site {
	uint64_t address;
	uint64_t end;
	struct origin origin;
	bool starts_run; /* it is no neighbour of the site before it */
	enum owner_kind owner;
	uint64_t key; /* the same for all the sites of one cause, and for no others of the topic */
	size_t group; /* for the caller */
};

/* One topic in one file. */
struct subject {
	const struct topic *topic; /* or NULL */
	int check;
	bool is_absent;            /* some finding says that the file does not use it at all */
	VECTOR(struct site) sites; /* by address */
	size_t go_sites;
	size_t file_group; /* for the caller */
};

/* Completes the sites, which have only their addresses. `subjects` are all those of the file. */
void owners_assign(struct subject *subjects, size_t count, struct origins *origins);

/* Whether functions from the site's source do show the option, so that it was not left out of the build. */
bool source_has_option(const struct subject *subject, const struct site *site, struct origins *origins);
