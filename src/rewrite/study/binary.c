#include "rewrite/study/binary.h"

#include "base/memory.h"
#include "cfi/encode/eh_frame.h"
#include "object/unwind_tables.h"
#include "rewrite/study/study.h"

#include <inttypes.h>

enum {
	LONGEST_CALL = 8 /* bytes, as compilers write them */
};

static bool check_kind(const struct image *image, struct error *error)
{
	if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
		return error_set(error, "not an executable or a shared object");
	if (image->debug_only)
		return error_set(error, "debug information only");
	if (!machine_find(image->header.e_machine))
		return error_set(error, "the code is for %s, which is not supported",
				 image_machine_name(image));
	if (image->big_endian || image->pointer_size != 8)
		return error_set(error, "only 64-bit little-endian files are supported");
	return image->regions.count || error_set(error, "the file has no loaded segment");
}

static void drop_debug_frame(struct cfi_table *table)
{
	size_t kept = 0;

	vector_for_each (fde, &table->fdes)
		if (cfi_fde_section(table, fde)->format == CFI_EH_FRAME)
			table->fdes.items[kept++] = *fde;
	table->fdes.count = kept;
}

/* An index that leads to records outside .eh_frame would be lost in a rewrite. */
static bool check_index(const struct binary *binary, struct error *error)
{
	const struct cfi_table *table = &binary->table;
	const struct segment *segment = image_find_segment(binary->image, PT_GNU_EH_FRAME);
	struct cfi_header header;

	if (!segment || !table->fdes.count)
		return true;

	const struct cfi_section *section = cfi_fde_section(table, table->fdes.items);
	uint64_t address = segment->header.p_vaddr;
	struct span loaded = image_bytes_at(binary->image, section->address);

	if (cfi_header_open(&header, &table->target, image_bytes_at(binary->image, address), address) ||
	    header.eh_frame != section->address || loaded.data != section->bytes.data)
		return error_set(error, ".eh_frame_hdr does not describe .eh_frame");
	for (uint64_t i = 0; i < header.count; i++)
		if (cfi_header_entry(&header, i).fde - section->address >= section->bytes.size)
			return error_set(error, ".eh_frame_hdr leads to a record outside .eh_frame");
	return true;
}

static bool check_table(const struct binary *binary, struct error *error)
{
	const struct cfi_table *table = &binary->table;

	/* A new index shows a hidden entry again. */
	vector_for_each (damage, &table->damage)
		if (strcmp(damage->section, cfi_format_name(CFI_DEBUG_FRAME)) != 0 &&
		    strcmp(damage->cause, UNWIND_ENTRY_IS_HIDDEN) != 0)
			return error_set(error, "%s+0x%" PRIx64 ": %s", damage->section, damage->offset,
					 damage->cause);
	vector_for_each (cie, &table->cies) {
		const struct cfi_section *section = &table->sections.items[cie->section];

		if (section->format == CFI_EH_FRAME &&
		    !cfi_cie_is_writable(cie, binary_is_fixed_at(binary, section->address)))
			return error_set(
				error,
				".eh_frame+0x%x: the CIE has an unknown augmentation, or pointers that "
				"need relocations",
				cie->offset);
	}
	return check_index(binary, error);
}

bool binary_open(struct binary *binary, const struct image *image, struct error *error)
{
	*binary = (struct binary){.image = image,
				  .scratch = memory_zeroed(1, sizeof *binary->scratch),
				  .study = code_study_create()};
	if (!check_kind(image, error))
		return false;
	binary->machine = machine_find(image->header.e_machine);
	binary->matcher = image_abi(image)->matcher;
	binary->recognizer = image_abi(image)->recognizer;
	unwind_tables_load(&binary->table, image);
	drop_debug_frame(&binary->table);
	unwind_tables_check_index(&binary->table, image);
	return check_table(binary, error);
}

void binary_close(struct binary *binary)
{
	code_study_destroy(binary->study);
	if (binary->scratch)
		cfi_rows_deinit(binary->scratch);
	memory_free(binary->scratch);
	cfi_table_deinit(&binary->table);
}

const struct cfi_section *binary_registered_table(const struct binary *binary)
{
	const struct cfi_table *table = &binary->table;

	return table->fdes.count && unwind_tables_are_registered(binary->image)
		       ? cfi_fde_section(table, table->fdes.items)
		       : NULL;
}

bool binary_is_fixed_at(const struct binary *binary, uint64_t address)
{
	const struct region *region = image_region_at(binary->image, address);

	return binary->image->header.e_type == ET_EXEC && region && !region->writable;
}

struct span binary_code_at(const struct binary *binary, uint64_t address)
{
	const struct region *region = image_region_at(binary->image, address);
	uint64_t misalignment = binary->machine->insn_alignment - 1;

	if (!region || !region->executable || (address & misalignment))
		return (struct span){0};

	uint64_t offset = address - region->address;

	return span_slice(region->bytes, offset, (region->bytes.size - offset) & ~misalignment);
}

struct span binary_code_of(const struct binary *binary, const struct cfi_fde *fde)
{
	if (fde->end % binary->machine->insn_alignment)
		return (struct span){0};
	return span_slice(binary_code_at(binary, fde->start), 0, fde->end - fde->start);
}

uint32_t binary_word(const struct binary *binary, uint64_t address)
{
	struct span bytes = binary_code_at(binary, address);

	return bytes.size >= WORD_SIZE ? read_word(bytes.data) : 0;
}

struct span binary_decode(const struct binary *binary, uint64_t address, struct insn *insn)
{
	static const uint8_t zeros[WORD_SIZE];
	struct span bytes = binary_code_at(binary, address);

	if (!bytes.size)
		bytes = (struct span){zeros, binary->machine->insn_alignment};
	binary->machine->decode(bytes.data, bytes.size, address, insn);
	return (struct span){bytes.data, insn->length};
}

bool binary_follows_call(const struct binary *binary, uint64_t address)
{
	const struct machine *machine = binary->machine;

	for (unsigned length = 1; length <= LONGEST_CALL; length++) {
		struct span bytes = binary_code_at(binary, address - length);

		if (!bytes.size)
			continue;

		struct insn_outline call = machine->outline(bytes.data, bytes.size, address - length);

		if (call.length == length && flow_is_call(call.flow))
			return true;
	}
	return false;
}

bool binary_step_silently(const struct binary *binary, uint64_t *address, struct insn *insn)
{
	struct span bytes = binary_decode(binary, *address, insn);
	bool is_jump = insn->flow == FLOW_JUMP && binary->matcher->is_plain_branch(bytes);

	if (is_jump)
		*address = insn_target(insn);
	else if (insn_is_idle(insn))
		*address = insn_end(insn);
	return is_jump || insn_is_idle(insn);
}

bool unwinding_load(struct unwinding *unwinding, const struct binary *binary, const struct cfi_fde *fde)
{
	unsigned alignment = binary->machine->insn_alignment;
	struct cfi_lsda lsda;

	unwinding->handlers.sites.count = 0;
	if (!cfi_timeline_load(&unwinding->timeline, binary->scratch, &binary->table, fde, alignment))
		return false;
	return !fde->lsda ||
	       (cfi_lsda_open(&lsda, &binary->table, fde, image_bytes_at(binary->image, fde->lsda)) &&
		cfi_handlers_load(&unwinding->handlers, &lsda, alignment,
				  binary_is_fixed_at(binary, fde->lsda)));
}

void unwinding_deinit(struct unwinding *unwinding)
{
	cfi_timeline_deinit(&unwinding->timeline);
	cfi_handlers_deinit(&unwinding->handlers);
}
