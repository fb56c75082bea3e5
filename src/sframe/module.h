/* Finds the tables of a linked ELF module, which is either a file's bytes or loaded in this process. */
#pragma once

#include "sframe/table.h"

struct sframe_module {
	const struct sframe_abi *abi;
	struct span segments; /* the program headers */
	uint64_t bias;        /* its run-time addresses less its link-time ones */
	struct span file;     /* for the section headers; may be empty if it is loaded */
	bool is_loaded;       /* its contents are at their run-time addresses, and not read from `file` */
};

/* Sets `abi`, `segments` and `file`. Signal-safe. */
int sframe_module_read_header(struct sframe_module *module, struct span file);

/* The link-time address of .eh_frame_hdr; 0 if no program header leads to one. Signal-safe. */
uint64_t sframe_module_header_address(const struct sframe_module *module);

/* .eh_frame as its header leads to it; zeroed if it does not. Signal-safe. */
struct eh_frame sframe_module_eh_frame(const struct sframe_module *module);

/*
 * Opens SFrame and .eh_frame together. One that is missing or damaged has no rows, so this fails only for
 * lack of memory. With `copies` the table outlives the module's contents.
 */
int sframe_module_open(const struct sframe_module *module, bool copies, struct elfvet_sframe **table);
