/*
 * What a file's code shows about where it may be changed. It follows from the file alone, so the rewriter and
 * the verifier may share it.
 */
#pragma once

#include "rewrite/study/entrances.h"
#include "rewrite/study/switches.h"

struct code_study {
	bool *is_read; /* see code_reads.h */
	struct entrances entrances;
	struct switch_finder switches;
};

/* Filled in on the first call. The binary must then not be moved. */
struct code_study *binary_study(const struct binary *binary);

/* entrances_allow_patch(), and also with the cases that only the function's own code shows. */
bool study_allows_patch(struct code_study *study, const struct cfi_fde *fde, uint64_t address);

/* For binary.c alone. */
struct code_study *code_study_create(void);
void code_study_destroy(struct code_study *study);
