#include "rewrite/study/study.h"

#include "base/memory.h"

struct code_study *binary_study(const struct binary *binary)
{
	struct code_study *study = binary->study;

	if (!study->is_read) {
		study->is_read = memory_zeroed(binary->table.fdes.count + 1, sizeof *study->is_read);
		study->switches.binary = binary;
		entrances_find(&study->entrances, binary, study->is_read);
	}
	return study;
}

bool study_allows_patch(struct code_study *study, const struct cfi_fde *fde, uint64_t address)
{
	if (!entrances_allow_patch(&study->entrances, fde, address))
		return false;

	const struct function_switches *found = switches_find(&study->switches, fde);
	const uint64_t *last = sorted_floor(found->targets, found->target_count, sizeof *last,
					    patch_end(study->switches.binary, address) - 1);

	return !last || *last <= address;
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
