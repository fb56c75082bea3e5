#include "rewrite/verify/study.h"

#include "rewrite/verify/code_reads.h"

struct code_study *binary_study(const struct binary *binary)
{
	struct code_study *study = binary->study;

	if (!study->is_read) {
		study->is_read = code_reads_find(binary);
		study->switches.binary = binary;
		entrances_find(&study->entrances, binary);
	}
	return study;
}

struct code_study *code_study_create(void)
{
	return memory_zeroed(1, sizeof(struct code_study));
}

void code_study_destroy(struct code_study *study)
{
	if (!study)
		return;
	memory_free(study->is_read);
	entrances_deinit(&study->entrances);
	switch_finder_deinit(&study->switches);
	memory_free(study);
}
