/* Functions whose address is now that of a new pad. Every pointer must follow, so that they still compare
 * equal. */
#include "elf/pointers.h"
#include "rewrite/verify/verifier.h"

uint64_t verifier_new_name(const struct verifier *verifier, uint64_t address)
{
	const uint64_t *name = map_find(&verifier->new_names, address);

	return name ? *name : address;
}

bool verifier_is_renamed_pointer(const struct verifier *verifier, struct span old, struct span new,
				 size_t offset)
{
	struct span before = span_slice(old, offset, sizeof(uint64_t));
	struct span after = span_slice(new, offset, sizeof(uint64_t));
	const uint64_t *name =
		before.data && after.data
			? map_find(&verifier->new_names, load_unsigned(before.data, before.size, false))
			: NULL;

	return name && *name == load_unsigned(after.data, after.size, false);
}

static void find_new_names(struct verifier *verifier)
{
	const struct region *code = verifier->code;
	struct insn insn;

	for (uint64_t address = code->address; address < code->address + code->bytes.size;
	     address += WORD_SIZE) {
		uint64_t target = address + WORD_SIZE;

		if (!verifier->new->recognizer->is_idle(binary_word(verifier->new, address)))
			continue;
		binary_decode(verifier->new, address, &insn);
		if ((insn.pad & LANDS_CALL) &&
		    verifier->new->recognizer->step_silently(binary_word(verifier->new, target), &target) &&
		    sorted_find(SORTED(&verifier->survey->renamed), target))
			*map_insert(&verifier->new_names, target) = address;
	}
}

static void compare_pointers(struct verifier *verifier)
{
	CLEANUP(pointers_deinit) struct pointers old;
	CLEANUP(pointers_deinit) struct pointers new;

	pointers_load(&old, verifier->old->image);
	pointers_load(&new, verifier->new->image);
	vector_for_each (pointer, &old.by_slot) {
		const struct pointer *changed = pointers_at(&new, pointer->slot);

		if (!changed ||
		    changed->target != verifier_new_name(verifier, pointers_at(&old, pointer->slot)->target))
			verifier_fault(
				verifier, FAULT_PATCH, pointer->target,
				"a pointer does not lead to the function, or to the pad that stands for it");
	}
}

void verify_renamed_functions(struct verifier *verifier)
{
	if (verifier->code && !verifier->new->recognizer)
		verifier_fault(verifier, FAULT_HEADER, verifier->code->address, "code was added");
	else if (verifier->code)
		find_new_names(verifier);
	if (verifier->new_names.count)
		compare_pointers(verifier);
}
