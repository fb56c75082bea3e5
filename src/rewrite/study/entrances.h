/*
 * The places in a file's code at which control may arrive other than from the instruction before. A patch
 * that covers several instructions is safe only if there is none within it, so this errs towards more.
 */
#pragma once

#include "base/map.h"
#include "object/address_set.h"
#include "rewrite/study/binary.h"

/* It points into itself, and so must not be moved. */
struct entrances {
	const struct binary *binary;
	struct code code;
	struct address_set direct;   /* of jumps, branches and calls */
	struct address_set indirect; /* of pointers, jump tables, exception tables and symbols */
	struct map computing;        /* the functions that take an address within themselves, by start */
};

/* Decoding all of the code is dear, so this also sets `is_read` as code_reads_find() would. */
void entrances_find(struct entrances *entrances, const struct binary *binary, bool *is_read);
void entrances_deinit(struct entrances *entrances);

/* The end of the instructions that a patch at `address` overwrites. */
uint64_t patch_end(const struct binary *binary, uint64_t address);

/* Whether nothing can need those instructions once the one at `address`, in this function, is a patch. */
bool entrances_allow_patch(const struct entrances *entrances, const struct cfi_fde *fde, uint64_t address);
