/* Every loaded byte of the old file: unchanged, part of a header that is checked, or a patch. */
#include "elf/append/append.h"
#include "rewrite/study/entrances.h"
#include "rewrite/verify/verifier.h"

enum {
	CHUNK_SIZE = 1024,
	LONGEST_PATCH = 32, /* with the rest of the instructions that it overwrites */
};

struct comparison {
	struct verifier *verifier;
	/* Where the headers and the sections that made way for them now are. */
	VECTOR(struct span) rewritten;
	uint64_t last_fault;
};

static bool span_holds(struct span span, const uint8_t *byte)
{
	return (uintptr_t)byte - (uintptr_t)span.data < span.size;
}

static bool spans_overlap(struct span left, struct span right)
{
	return left.size && right.size && (span_holds(left, right.data) || span_holds(right, left.data));
}

static void find_rewritten(struct comparison *comparison)
{
	struct verifier *verifier = comparison->verifier;
	const struct image *image = verifier->new->image;
	size_t old_count = verifier->old->image->sections.count;

	vector_push(&comparison->rewritten, span_slice(image->bytes, 0, sizeof(Elf64_Ehdr)));
	vector_push(&comparison->rewritten, span_slice(image->bytes, image->header.e_phoff,
						       image->segments.count * sizeof(Elf64_Phdr)));
	for (size_t i = 1; i < old_count; i++)
		if (verifier_section_shift(verifier, i))
			vector_push(&comparison->rewritten, image->sections.items[i].bytes);

	/* None of them may stand on a section that is still in use. */
	for (size_t i = 1; i < old_count; i++) {
		const struct section *section = &image->sections.items[i];
		size_t overlaps = 0;

		vector_for_each (range, &comparison->rewritten)
			overlaps += spans_overlap(*range, section->bytes);
		if (overlaps > (verifier_section_shift(verifier, i) ? 1 : 0))
			verifier_fault(verifier, FAULT_HEADER, section->header.sh_addr,
				       "section %s is overwritten by headers", section->name);
	}
	if (!old_count && image->header.e_phoff == verifier->old->image->header.e_phoff &&
	    image->segments.count > verifier->old->image->segments.count &&
	    image->regions.items[0].address == verifier->old->image->regions.items[0].address)
		verifier_fault(verifier, FAULT_HEADER, 0, "the program headers grew over what followed them");
}

static uint64_t address_of_program_headers(const struct image *image)
{
	vector_for_each (segment, &image->segments) {
		uint64_t offset = image->header.e_phoff - segment->header.p_offset;

		if (segment->header.p_type == PT_LOAD && offset < segment->bytes.size)
			return segment->header.p_vaddr + offset;
	}
	return 0;
}

/*
 * A first segment that grew downwards, now or in an earlier rewrite, still holds the old ELF header. Static
 * glibc finds the program headers through that one, so it must lead to the new table.
 */
static void check_old_elf_header(struct comparison *comparison, uint64_t address)
{
	struct verifier *verifier = comparison->verifier;
	const struct image *image = verifier->new->image;
	struct span header = image_bytes_at(image, address);
	struct span offset = span_slice(header, offsetof(Elf64_Ehdr, e_phoff), sizeof(Elf64_Off));
	struct span count = span_slice(header, offsetof(Elf64_Ehdr, e_phnum), sizeof(Elf64_Half));

	if (header.data == image->bytes.data)
		return;
	if (!count.data ||
	    address + load_unsigned(offset.data, offset.size, false) != address_of_program_headers(image) ||
	    load_unsigned(count.data, count.size, false) != image->segments.count)
		verifier_fault(verifier, FAULT_HEADER, address,
			       "the old ELF header does not lead to the new program headers");
	vector_push(&comparison->rewritten, offset);
	vector_push(&comparison->rewritten, count);
}

/* What the dynamic entry must hold, given that the table it points to may have moved. */
static uint64_t expected_value(const struct verifier *verifier, const GElf_Dyn *entry)
{
	static const int64_t table_tags[] = {DT_HASH,   DT_GNU_HASH, DT_SYMTAB,  DT_STRTAB,
					     DT_VERSYM, DT_VERDEF,   DT_VERNEED, DT_RELA};
	const struct image *image = verifier->old->image;
	bool points_to_table = false;

	for (size_t i = 0; i < ARRAY_LENGTH(table_tags); i++)
		points_to_table |= entry->d_tag == table_tags[i];
	for (size_t i = 1; points_to_table && i < image->sections.count; i++)
		if (image->sections.items[i].header.sh_addr == entry->d_un.d_ptr &&
		    verifier_section_shift(verifier, i))
			return entry->d_un.d_ptr + verifier_section_shift(verifier, i);
	return entry->d_un.d_val;
}

static void check_dynamic(struct comparison *comparison)
{
	struct verifier *verifier = comparison->verifier;
	const struct image *old = verifier->old->image;
	const struct image *changed = verifier->new->image;
	const struct segment *segment = image_find_segment(changed, PT_DYNAMIC);
	bool same = old->dynamic.count == changed->dynamic.count;

	for (size_t i = 0; same && i < old->dynamic.count; i++)
		same = changed->dynamic.items[i].d_tag == old->dynamic.items[i].d_tag &&
		       changed->dynamic.items[i].d_un.d_val ==
			       expected_value(verifier, &old->dynamic.items[i]);
	if (!same)
		verifier_fault(verifier, FAULT_BYTES, 0, "the dynamic section has changed");
	else if (segment)
		vector_push(&comparison->rewritten,
			    span_slice(segment->bytes, 0, changed->dynamic.count * sizeof(Elf64_Dyn)));

	/* verify_sections() has compared the dynamic symbols. */
	for (size_t i = 1; i < old->sections.count; i++)
		if (changed->sections.items[i].header.sh_type == SHT_DYNSYM)
			vector_push(&comparison->rewritten, changed->sections.items[i].bytes);
}

uint64_t verifier_patch_over(const struct verifier *verifier, uint64_t address)
{
	const uint64_t *patch = sorted_floor(SORTED(&verifier->patches), address);

	return patch && address - *patch < LONGEST_PATCH && address < patch_end(verifier->old, *patch)
		       ? *patch
		       : 0;
}

/* A jump to the added code, and traps in what is left of the last instruction that it overwrites. */
static bool is_patch(const struct verifier *verifier, uint64_t address)
{
	uint64_t target = address;
	struct insn insn;

	if (!binary_step_silently(verifier->new, &target, &insn))
		return false;
	if (insn.op == OP_PAD)
		return verifier->survey && verifier->old->recognizer;
	if (insn.flow != FLOW_JUMP || insn.length != verifier->old->matcher->patch_size ||
	    !verifier_is_new_code(verifier, target))
		return false;
	for (uint64_t end = patch_end(verifier->old, address); insn_end(&insn) < end;) {
		binary_decode(verifier->new, insn_end(&insn), &insn);
		if (insn.flow != FLOW_TRAP || insn.length != 1 ||
		    !verifier->new->machine->is_breakpoint(&insn))
			return false;
	}
	return true;
}

/* In the old file, as its function reads from the start. Each patch so far starts one. */
static bool starts_instruction(const struct verifier *verifier, uint64_t address)
{
	const struct binary *old = verifier->old;
	const struct cfi_fde *fde = cfi_table_find(&old->table, address);

	if (old->machine->fixed_length || !fde)
		return old->machine->fixed_length;

	struct span code = binary_code_of(old, fde);
	size_t at =
		MAX(verifier->patches.count ? *vector_last(&verifier->patches) : 0, fde->start) - fde->start;

	while (at < code.size && fde->start + at < address)
		at += old->machine->outline(code.data + at, code.size - at, fde->start + at).length;
	return fde->start + at == address;
}

static void note_difference(struct comparison *comparison, uint64_t address, const uint8_t *new_byte)
{
	struct verifier *verifier = comparison->verifier;

	vector_for_each (range, &comparison->rewritten)
		if (span_holds(*range, new_byte))
			return;
	if (verifier_patch_over(verifier, address))
		return;
	/* A patch may begin with the same bytes as what it replaces. */
	for (unsigned same = 0; same < verifier->old->matcher->patch_size; same++) {
		if (is_patch(verifier, address - same) && !verifier_patch_over(verifier, address - same) &&
		    starts_instruction(verifier, address - same)) {
			vector_push(&verifier->patches, address - same);
			return;
		}
	}
	if (!comparison->last_fault || address - comparison->last_fault > CHUNK_SIZE)
		verifier_fault(verifier, FAULT_BYTES, address,
			       "old bytes have changed, and are no branch to the added code");
	comparison->last_fault = address;
}

static void compare_region(struct comparison *comparison, const struct region *region)
{
	struct span old = region->bytes;
	struct span new = image_bytes_at(comparison->verifier->new->image, region->address);

	if (new.size < old.size) {
		verifier_fault(comparison->verifier, FAULT_BYTES, region->address,
			       "a loaded segment is cut short");
		return;
	}
	for (size_t chunk = 0; chunk < old.size; chunk += CHUNK_SIZE) {
		size_t end = MIN(chunk + CHUNK_SIZE, old.size);

		if (memcmp(old.data + chunk, new.data + chunk, end - chunk) == 0)
			continue;
		for (size_t at = chunk; at < end; at++)
			if (old.data[at] != new.data[at] &&
			    !verifier_is_renamed_pointer(comparison->verifier, old, new,
							 at - (region->address + at) % sizeof(uint64_t)))
				note_difference(comparison, region->address + at, new.data + at);
	}
}

void verify_contents(struct verifier *verifier)
{
	struct comparison comparison = {.verifier = verifier};

	find_rewritten(&comparison);
	for (uint64_t address = 0; (address = append_next_elf_header(verifier->old->image, address));)
		check_old_elf_header(&comparison, address);
	check_dynamic(&comparison);
	vector_push(&comparison.rewritten, verifier_cleared_table(verifier));
	vector_for_each (region, &verifier->old->image->regions)
		compare_region(&comparison, region);
	verifier->verification->patches = verifier->patches.count;
	vector_deinit(&comparison.rewritten);
}
