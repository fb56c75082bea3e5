/*
 * Cuts the freed pages out of the file. What followed the bundles in their segment, usually the
 * unwind tables, then needs a program header of its own, and the table of those cannot grow where
 * it is. Moving the table is the last resort, since GNU strip breaks such a file.
 */
#include "elf/append/append.h"
#include "rewrite/slim/steps.h"

enum {
	SMALLEST_PAGE = 4096
};

/* How the rest of the segment gets loaded. The first that the file allows is used. */
enum remedy {
	NO_REST,      /* the bundles were last */
	REPLACE_PHDR, /* it takes the place of PT_PHDR, which a library does not need */
	JOIN_RELRO,   /* the next segment grows down over it, and so does its read-only part */
	MOVE_TABLE,   /* a longer table goes after the packed bundles */
};

struct cut {
	struct slimming *slimming;
	const GElf_Phdr *holder; /* the loaded segment with the bundles */
	const GElf_Phdr *next;   /* the loaded segment after it, or NULL */
	uint64_t holder_end;     /* its file offset */
	enum remedy remedy;

	uint64_t kept_end; /* of the packed bundles, and of a moved table */
	uint64_t removed;  /* bytes that the file loses */
	uint64_t spacing;  /* bytes put in after the rest, to space it from `next` as in memory */
};

static bool overlaps_section(const struct slimming *slimming, uint64_t offset, uint64_t size)
{
	uint64_t start = slimming->section->header.sh_offset;

	return size && offset < slimming->section_end && (offset >= start || size > start - offset);
}

/* Fails unless one loaded segment holds the section, and no other segment covers any of it. */
static bool find_holder(struct cut *cut)
{
	const GElf_Shdr *section = &cut->slimming->section->header;

	vector_for_each (segment, &cut->slimming->image.segments) {
		const GElf_Phdr *header = &segment->header;
		uint64_t into = section->sh_offset - header->p_offset;

		if (cut->holder && !cut->next && header->p_type == PT_LOAD)
			cut->next = header;
		if (!overlaps_section(cut->slimming, header->p_offset, header->p_filesz))
			continue;
		if (cut->holder || header->p_type != PT_LOAD || !segment->bytes.data ||
		    !range_fits(into, section->sh_size, header->p_filesz) ||
		    header->p_vaddr + into != section->sh_addr || header->p_memsz < header->p_filesz)
			return false;
		cut->holder = header;
		cut->holder_end = header->p_offset + header->p_filesz;
	}
	return cut->holder != NULL;
}

static bool rest_holds_code(const struct cut *cut)
{
	vector_for_each (section, &cut->slimming->image.sections)
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    section->header.sh_offset >= cut->slimming->section_end &&
		    section->header.sh_offset < cut->holder_end)
			return true;
	return false;
}

/* How much further apart the two segments are in memory than in the file. */
static uint64_t spacing_to_next(const struct cut *cut)
{
	return (cut->next->p_vaddr - cut->next->p_offset) - (cut->holder->p_vaddr - cut->holder->p_offset);
}

static bool can_join_relro(const struct cut *cut)
{
	const struct segment *relro = image_find_segment(&cut->slimming->image, PT_GNU_RELRO);

	return cut->next && relro && relro->header.p_vaddr == cut->next->p_vaddr &&
	       cut->next->p_offset >= cut->holder_end && spacing_to_next(cut) <= cut->next->p_align &&
	       !(cut->holder->p_flags & PF_W) && cut->holder->p_memsz == cut->holder->p_filesz &&
	       !rest_holds_code(cut);
}

static bool is_library(const struct image *image)
{
	return image->header.e_type == ET_DYN && !image_find_segment(image, PT_INTERP) &&
	       !(image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE);
}

static enum remedy choose_remedy(const struct cut *cut)
{
	const struct image *image = &cut->slimming->image;

	if (cut->holder->p_offset + cut->holder->p_memsz == cut->slimming->section_end)
		return NO_REST;
	if (is_library(image) && image_find_segment(image, PT_PHDR))
		return REPLACE_PHDR;
	return can_join_relro(cut) ? JOIN_RELRO : MOVE_TABLE;
}

static uint64_t table_size(const struct cut *cut)
{
	return (cut->slimming->image.segments.count + (cut->remedy == MOVE_TABLE)) * sizeof(Elf64_Phdr);
}

static void measure(struct cut *cut)
{
	const struct slimming *slimming = cut->slimming;
	uint64_t spacing = cut->remedy == JOIN_RELRO ? spacing_to_next(cut) : 0;
	uint64_t granule = SMALLEST_PAGE;

	/* What follows the cut must keep its place within a page, of whatever size its segment allows. */
	vector_for_each (segment, &slimming->image.segments)
		granule = MAX(granule, segment->header.p_align);
	cut->kept_end = slimming->section->header.sh_offset + slimming->packed_size;
	if (cut->remedy == MOVE_TABLE)
		cut->kept_end = align_up(cut->kept_end, sizeof(uint64_t)) + table_size(cut);
	if (range_fits(cut->kept_end, spacing, slimming->section_end))
		cut->removed = (slimming->section_end - cut->kept_end - spacing) / granule * granule;
	cut->spacing = cut->removed ? spacing : 0;
}

static uint64_t new_offset(const struct cut *cut, uint64_t offset)
{
	if (offset < cut->slimming->section_end)
		return offset;
	return offset - cut->removed - (offset < cut->holder_end ? cut->spacing : 0);
}

/* Makes a segment start where the holder has this offset of the old file. Its end stays. */
static void move_start(const struct cut *cut, GElf_Phdr *header, uint64_t offset)
{
	uint64_t distance = cut->holder->p_vaddr + (offset - cut->holder->p_offset) - header->p_vaddr;

	header->p_offset = new_offset(cut, offset);
	header->p_vaddr += distance;
	header->p_paddr += distance;
	header->p_filesz -= distance;
	header->p_memsz -= distance;
}

/* Adds the one or two headers that replace the holder's. */
static size_t split_holder(const struct cut *cut, GElf_Phdr *headers)
{
	headers[0] = *cut->holder;
	headers[0].p_filesz = headers[0].p_memsz = cut->kept_end - cut->holder->p_offset;
	if (cut->remedy == NO_REST || cut->remedy == JOIN_RELRO)
		return 1;
	headers[1] = *cut->holder;
	move_start(cut, &headers[1], cut->slimming->section_end);
	return 2;
}

static GElf_Phdr moved_header(const struct cut *cut, const GElf_Phdr *old)
{
	GElf_Phdr header = *old;

	header.p_offset = new_offset(cut, old->p_offset);
	if (cut->remedy == JOIN_RELRO && (old == cut->next || old->p_type == PT_GNU_RELRO))
		move_start(cut, &header, cut->slimming->section_end);
	if (cut->remedy == MOVE_TABLE && old->p_type == PT_PHDR) {
		move_start(cut, &header, cut->kept_end - table_size(cut));
		header.p_filesz = header.p_memsz = table_size(cut);
	}
	return header;
}

/* The new table, in the file's byte order. */
static struct span make_table(const struct cut *cut)
{
	const struct image *image = &cut->slimming->image;
	const struct segment *replaced =
		cut->remedy == REPLACE_PHDR ? image_find_segment(image, PT_PHDR) : NULL;
	GElf_Phdr *headers = arena_new(&cut->slimming->slim->arena, GElf_Phdr, image->segments.count + 1);
	Elf_Data data = {
		.d_buf = headers, .d_type = ELF_T_PHDR, .d_size = table_size(cut), .d_version = EV_CURRENT};
	size_t count = 0;

	vector_for_each (segment, &image->segments) {
		if (&segment->header == cut->holder)
			count += split_holder(cut, &headers[count]);
		else if (segment != replaced)
			headers[count++] = moved_header(cut, &segment->header);
	}
	elf64_xlatetof(&data, &data, ELFDATA2LSB);
	return (struct span){data.d_buf, data.d_size};
}

/* `header` is the file offset of an ELF header, and `table` that of the program headers. */
static bool lead_to_table(const struct cut *cut, uint64_t header, uint64_t table, struct error *error)
{
	return SLIM_PATCH(cut->slimming, header, Elf64_Ehdr, e_phoff, table - header, error) &&
	       SLIM_PATCH(cut->slimming, header, Elf64_Ehdr, e_phnum, table_size(cut) / sizeof(Elf64_Phdr),
			  error);
}

static bool patch_segments(const struct cut *cut, struct error *error)
{
	struct slimming *slimming = cut->slimming;
	const struct image *image = &slimming->image;
	struct span table = make_table(cut);
	uint64_t offset = image->header.e_phoff;

	if (cut->remedy != MOVE_TABLE)
		return slim_overwrite(slimming, offset, table, error) &&
		       SLIM_PATCH(slimming, 0, Elf64_Ehdr, e_phoff, new_offset(cut, offset), error);

	offset = cut->kept_end - table.size;
	vector_push(&slimming->slim->pieces, (struct slim_piece){offset, table});
	slimming->slim->moved_headers = true;
	/* A static program may use an ELF header that an earlier rewrite left behind. */
	for (uint64_t address = 0; (address = append_next_elf_header(image, address));)
		if (!lead_to_table(cut, image_bytes_at(image, address).data - image->bytes.data, offset,
				   error))
			return false;
	return lead_to_table(cut, 0, offset, error);
}

static bool patch_sections(const struct cut *cut, struct error *error)
{
	struct slimming *slimming = cut->slimming;
	uint64_t offset = slimming->image.header.e_shoff;

	vector_for_each (section, &slimming->image.sections) {
		const GElf_Shdr *header = &section->header;
		bool holds_bundles = section == slimming->section;
		uint64_t size = holds_bundles ? slimming->packed_size : header->sh_size;

		if (!holds_bundles && overlaps_section(slimming, header->sh_offset, section->bytes.size))
			return error_set(error, "damaged: section %s overlaps the bundles", section->name);
		if (!SLIM_PATCH(slimming, offset, Elf64_Shdr, sh_offset, new_offset(cut, header->sh_offset),
				error) ||
		    !SLIM_PATCH(slimming, offset, Elf64_Shdr, sh_size, size, error))
			return false;
		offset += sizeof(Elf64_Shdr);
	}
	return SLIM_PATCH(slimming, 0, Elf64_Ehdr, e_shoff, new_offset(cut, slimming->image.header.e_shoff),
			  error);
}

/* Adds a part of the old file after the bundles. */
static void add_tail(const struct cut *cut, uint64_t start, uint64_t end)
{
	const struct slimming *slimming = cut->slimming;
	struct span bytes = {slimming->tail + (start - slimming->section_end), end - start};

	vector_push(&slimming->slim->pieces, (struct slim_piece){new_offset(cut, start), bytes});
}

bool slim_cut(struct slimming *slimming, struct error *error)
{
	struct cut cut = {.slimming = slimming};
	size_t old_size = slimming->image.bytes.size;

	if (!find_holder(&cut) || slimming->image.segments.count + 1 >= PN_XNUM)
		return error_set(error, "cannot be slimmed: its bundles are not in one plain loaded segment");
	cut.remedy = choose_remedy(&cut);
	measure(&cut);
	/* QEMU, Linux before 5.18 and static C libraries take that table's offset for its address. */
	if (cut.removed && cut.remedy != MOVE_TABLE && !is_library(&slimming->image) &&
	    slimming->image.header.e_phoff >= slimming->section_end)
		return error_set(error,
				 "cannot be slimmed: an earlier rewrite put its program headers after its "
				 "bundles; slim the original first");
	if (!patch_sections(&cut, error) || (cut.removed && !patch_segments(&cut, error)))
		return false;
	add_tail(&cut, slimming->section_end, cut.holder_end);
	add_tail(&cut, cut.holder_end, old_size);
	slimming->slim->size = old_size - cut.removed;
	return true;
}
