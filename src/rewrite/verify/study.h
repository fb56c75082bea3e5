/*
 * What a file's code shows about where it may be changed. It follows from the file alone, so the rewriter and
 * the verifier may share it.
 */
#pragma once

#include "rewrite/verify/entrances.h"
#include "rewrite/verify/switches.h"

struct code_study {
	bool *is_read; /* see code_reads.h */
	struct entrances entrances;
	struct switch_finder switches;
};

/* Filled in on the first call. The binary must then not be moved. */
struct code_study *binary_study(const struct binary *binary);

/* For binary.c alone. */
struct code_study *code_study_create(void);
void code_study_destroy(struct code_study *study);
