/*
 * isa/MACHINE/counting_startup.s needs no C library. It locks the file that ELFVET_PROFILE names, finds or
 * appends the module's record, and maps that record's counters over the module's own. From then on each count
 * goes straight to the file's pages, so no way of ending the process can lose it. Then it runs on past its
 * end, where a jump to the old entry point or DT_INIT is added.
 */
#include "rewrite/instrument/startup.h"

#include "elf/linkage.h"

/* Offsets in that code. */
enum {
	TO_DESCRIPTION = 0,
	TO_COUNTERS = 8,
	JUST_RETURN = 16,
	PROGRAM_ENTRY = 32,
	LIBRARY_ENTRY = 48,
};

enum {
	ROOM_FOR_JUMP = 16
};

static bool is_library(const struct image *image)
{
	CLEANUP(linkage_deinit) struct linkage linkage;

	linkage_read(&linkage, image);
	return !linkage.is_program;
}

/* A library without DT_INIT gets one in the place of DT_SYMENT, which no loader needs. */
static const GElf_Dyn *entry_for_init(const struct image *image)
{
	const GElf_Dyn *spare = NULL;

	vector_for_each (entry, &image->dynamic) {
		if (entry->d_tag == DT_INIT)
			return entry;
		if (entry->d_tag == DT_SYMENT)
			spare = entry;
	}
	return spare;
}

static bool needs_musl(const struct image *image)
{
	CLEANUP(linkage_deinit) struct linkage linkage;

	linkage_read(&linkage, image);
	return linkage.c_library == C_LIBRARY_MUSL;
}

bool startup_check(const struct image *image, struct error *error)
{
	if (!is_library(image))
		return image->header.e_entry ||
		       error_set(error, "cannot be instrumented: it has no entry point");
	if (needs_musl(image))
		return error_set(
			error,
			"cannot be instrumented: only glibc shows a library the environment as it starts");
	return entry_for_init(image) ||
	       error_set(error, "cannot be instrumented: its dynamic section has no room for DT_INIT");
}

size_t startup_size(const struct mover *mover)
{
	return align_up(mover->counting_startup.size, ROOM_FOR_JUMP) + ROOM_FOR_JUMP;
}

bool startup_write(struct buffer *code, const struct image *image, const struct startup *startup,
		   struct error *error)
{
	const struct mover *mover = image_abi(image)->mover;
	uint64_t jump = startup->address + mover->counting_startup.size;
	uint64_t old = is_library(image) ? image_dynamic_value(image, DT_INIT) : image->header.e_entry;

	if (!old)
		old = startup->address + JUST_RETURN;
	if (!mover->reaches(jump, (struct branch){0}, old))
		return error_set(
			error,
			"cannot be instrumented: its start is out of a jump's reach from the new segment");
	buffer_append(code, mover->counting_startup.data, mover->counting_startup.size);
	buffer_patch(code, TO_DESCRIPTION, sizeof(uint64_t), startup->description - startup->address);
	buffer_patch(code, TO_COUNTERS, sizeof(uint64_t), startup->counters - startup->address);
	mover->branch(code, jump, (struct branch){0}, old);
	buffer_extend(code, startup_size(mover) - code->bytes.count);
	return true;
}

void startup_install(struct appender *copy, const struct startup *startup)
{
	const struct image *image = copy->image;

	if (!is_library(image)) {
		buffer_patch(&copy->file, offsetof(Elf64_Ehdr, e_entry), sizeof(Elf64_Addr),
			     startup->address + PROGRAM_ENTRY);
		return;
	}

	uint64_t entry = image_find_segment(image, PT_DYNAMIC)->header.p_offset +
			 (entry_for_init(image) - image->dynamic.items) * sizeof(Elf64_Dyn);

	buffer_patch(&copy->file, entry + offsetof(Elf64_Dyn, d_tag), sizeof(Elf64_Sxword), DT_INIT);
	buffer_patch(&copy->file, entry + offsetof(Elf64_Dyn, d_un), sizeof(Elf64_Addr),
		     startup->address + LIBRARY_ENTRY);
}
