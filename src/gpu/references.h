/*
 * How the code of an object refers to functions and data. It reads its own address into a pair of scalar
 * registers and adds a distance, so these bytes change whenever either end moves.
 */
#pragma once

#include "gpu/functions.h"

/* A place in the object, or a symbol that it lacks. */
struct gpu_place {
	uint64_t address;
	const char *import; /* if set, `address` means nothing */
};

struct gpu_relocation {
	uint64_t slot;
	struct gpu_place target;
};

/* What is needed to follow the references of one object. */
struct gpu_links {
	const struct gpu_functions *functions;
	VECTOR(struct gpu_relocation) relocations; /* by slot */
	VECTOR(struct symbol) variables;           /* by address */
	const struct section *got;                 /* or NULL */
};

struct gpu_reference {
	uint64_t address; /* of the addition */
	uint64_t start;   /* of all its instructions */
	uint64_t end;
	unsigned pair;           /* the number of its first register */
	struct span distance[2]; /* the low and the high word, within the code; the second may be empty */
	struct gpu_place target; /* for a slot of the GOT, what the slot holds */
	bool is_through_got;
};

struct gpu_references {
	VECTOR(struct gpu_reference) by_address;
};

void gpu_links_load(struct gpu_links *links, const struct gpu_functions *functions);
void gpu_links_deinit(struct gpu_links *links);
/* The variable that holds the address, or NULL. */
const struct symbol *gpu_variable_at(const struct gpu_links *links, uint64_t address);
/* The symbol of the function or variable that starts there, or NULL. */
const char *gpu_place_name(const struct gpu_links *links, struct gpu_place place);

/* Replaces what `references` holds with those of the function. */
void gpu_references_find(struct gpu_references *references, const struct gpu_links *links,
			 const struct gpu_function *function);
void gpu_references_deinit(struct gpu_references *references);
