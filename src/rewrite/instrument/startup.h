/* The code that maps the counters onto the profile when a counting build starts. */
#pragma once

#include "elf/append/append.h"
#include "isa/mover.h"

struct startup {
	uint64_t address; /* of that code */
	uint64_t description;
	uint64_t counters;
};

/* Fails on a file whose start cannot be taken over. */
bool startup_check(const struct image *image, struct error *error);
size_t startup_size(const struct mover *mover);
bool startup_write(struct buffer *code, const struct image *image, const struct startup *startup,
		   struct error *error);
/* Makes the loader run it. `copy` must be finished. */
void startup_install(struct appender *copy, const struct startup *startup);
