/* The ELF header and the program headers: the loader must see the old file, and read-only additions. */
#include "rewrite/verify/verifier.h"
#include "sframe/format.h"

enum {
	SMALLEST_PAGE = 4096
};

static void check_elf_header(struct verifier *verifier)
{
	const GElf_Ehdr *old = &verifier->old->image->header;
	GElf_Ehdr new = verifier->new->image->header;

	new.e_phoff = old->e_phoff;
	new.e_phnum = old->e_phnum;
	new.e_shoff = old->e_shoff;
	new.e_shnum = old->e_shnum;
	if (memcmp(old, &new, sizeof new) != 0)
		verifier_fault(verifier, FAULT_HEADER, 0, "the ELF header has changed");
}

/* The first segment may have grown downwards, to hold a longer table of program headers. */
static bool is_same_load(const GElf_Phdr *old, const GElf_Phdr *grown, bool is_first)
{
	uint64_t growth = old->p_vaddr - grown->p_vaddr;

	return grown->p_vaddr <= old->p_vaddr && (growth == 0 || (is_first && grown->p_offset == 0)) &&
	       grown->p_paddr + growth == old->p_paddr && grown->p_filesz == old->p_filesz + growth &&
	       grown->p_memsz == old->p_memsz + growth && grown->p_flags == old->p_flags &&
	       grown->p_align == old->p_align &&
	       (grown->p_offset + growth - old->p_offset) % MAX(old->p_align, SMALLEST_PAGE) == 0;
}

/* A file that may be an interpreter has the zeros of its .bss stored, up to the end of their page. */
static GElf_Phdr without_stored_zeros(const GElf_Phdr *old, const struct segment *new, uint64_t page_size)
{
	GElf_Phdr header = new->header;
	uint64_t size = align_up(old->p_vaddr + old->p_memsz, page_size) - old->p_vaddr;

	if (old->p_filesz < old->p_memsz && header.p_vaddr == old->p_vaddr && header.p_memsz == size &&
	    header.p_filesz == size &&
	    new->bytes.size ==
		    size &&span_is_zero(span_slice(new->bytes, old->p_filesz, size - old->p_filesz))) {
		header.p_filesz = old->p_filesz;
		header.p_memsz = old->p_memsz;
	}
	return header;
}

/* It must have pages of its own, whichever page size the old segments allow. */
static void check_added_load(struct verifier *verifier, const GElf_Phdr *load, uint64_t end,
			     uint64_t page_size)
{
	if (load->p_flags != PF_R && load->p_flags != (PF_R | PF_X))
		verifier_fault(verifier, FAULT_HEADER, load->p_vaddr,
			       "an added segment has the wrong permissions");
	else if (load->p_align != page_size || load->p_vaddr / page_size <= (end - 1) / page_size ||
		 (load->p_vaddr - load->p_offset) % page_size || load->p_vaddr % WORD_SIZE ||
		 load->p_paddr != load->p_vaddr || load->p_filesz != load->p_memsz)
		verifier_fault(verifier, FAULT_HEADER, load->p_vaddr,
			       "an added segment cannot be loaded there");
	else if ((load->p_flags & PF_X) &&
		 (verifier->code || load->p_filesz % verifier->old->machine->insn_alignment))
		verifier_fault(verifier, FAULT_HEADER, load->p_vaddr,
			       "the added code is not one segment of instructions");
	else if (load->p_flags & PF_X)
		verifier->code = image_region_at(verifier->new->image, load->p_vaddr);
}

static const struct segment *next_load(const struct image *image, size_t *index)
{
	while (*index < image->segments.count)
		if (image->segments.items[(*index)++].header.p_type == PT_LOAD)
			return &image->segments.items[*index - 1];
	return NULL;
}

static void check_loads(struct verifier *verifier)
{
	const struct segment *old;
	const struct segment *new;
	size_t old_index = 0;
	size_t new_index = 0;
	uint64_t page_size = SMALLEST_PAGE;

	while ((old = next_load(verifier->old->image, &old_index))) {
		const GElf_Phdr *header = &old->header;
		size_t following = old_index;
		bool is_last = !next_load(verifier->old->image, &following);
		GElf_Phdr kept = {0};

		page_size = MAX(page_size, header->p_align);
		new = next_load(verifier->new->image, &new_index);
		if (new)
			kept = is_last ? without_stored_zeros(header, new, page_size) : new->header;
		if (!new || !is_same_load(header, &kept, verifier->old_end == 0))
			verifier_fault(verifier, FAULT_HEADER, header->p_vaddr,
				       "a loaded segment has changed");
		verifier->old_end = MAX(verifier->old_end, header->p_vaddr + header->p_memsz);
	}
	for (uint64_t end = verifier->old_end; (new = next_load(verifier->new->image, &new_index));) {
		check_added_load(verifier, &new->header, end, page_size);
		end = new->header.p_vaddr + new->header.p_memsz;
	}
}

static bool describes_table(uint32_t type)
{
	return type == PT_PHDR || type == PT_GNU_EH_FRAME || type == SFRAME_SEGMENT_TYPE;
}

static const struct segment *next_to_be_kept(const struct verifier *verifier, const struct image *image,
					     size_t *index)
{
	while (*index < image->segments.count) {
		const struct segment *segment = &image->segments.items[(*index)++];
		uint32_t type = segment->header.p_type;

		if (type != PT_LOAD && !describes_table(type) &&
		    !verifier_is_repaired_segment(verifier, image, segment))
			return segment;
	}
	return NULL;
}

/* Whether its file offset and its address name the same bytes. */
static bool is_coherent(const struct image *image, const struct segment *segment)
{
	struct span loaded = image_bytes_at(image, segment->header.p_vaddr);

	return loaded.data == segment->bytes.data && loaded.size >= segment->header.p_filesz;
}

static bool is_kept(const struct verifier *verifier, const struct segment *old, const struct segment *new)
{
	GElf_Phdr header = new->header;
	uint64_t shift = header.p_vaddr - old->header.p_vaddr;
	bool may_move =
		header.p_type == PT_INTERP || header.p_type == PT_NOTE || header.p_type == PT_GNU_PROPERTY;

	if (may_move ? !spans_equal(old->bytes, new->bytes) || shift % MAX(header.p_align, 1) : shift != 0)
		return false;
	if (header.p_filesz && is_coherent(verifier->old->image, old) &&
	    !is_coherent(verifier->new->image, new))
		return false;
	header.p_offset = old->header.p_offset;
	header.p_vaddr -= shift;
	header.p_paddr -= shift;
	return memcmp(&header, &old->header, sizeof header) == 0;
}

static void check_kept_segments(struct verifier *verifier)
{
	size_t old_index = 0;
	size_t new_index = 0;

	for (;;) {
		const struct segment *old = next_to_be_kept(verifier, verifier->old->image, &old_index);
		const struct segment *new = next_to_be_kept(verifier, verifier->new->image, &new_index);

		if (!old && !new)
			return;
		if (!old || !new || !is_kept(verifier, old, new)) {
			verifier_fault(verifier, FAULT_HEADER, 0,
				       "the program header of type 0x%x has changed",
				       (old ? old : new)->header.p_type);
			return;
		}
	}
}

static void check_table_segments(struct verifier *verifier)
{
	const struct image *image = verifier->new->image;

	vector_for_each (segment, &verifier->old->image->segments)
		if (describes_table(segment->header.p_type) &&
		    !image_find_segment(image, segment->header.p_type))
			verifier_fault(verifier, FAULT_HEADER, 0, "the program header of type 0x%x is gone",
				       segment->header.p_type);
	vector_for_each (segment, &image->segments) {
		const GElf_Phdr *header = &segment->header;
		bool misses_headers = header->p_type == PT_PHDR &&
				      (header->p_offset != image->header.e_phoff ||
				       header->p_filesz != image->segments.count * sizeof(Elf64_Phdr));

		if (describes_table(header->p_type) &&
		    (misses_headers || segment != image_find_segment(image, header->p_type) ||
		     header->p_filesz != header->p_memsz || !is_coherent(image, segment)))
			verifier_fault(verifier, FAULT_HEADER, header->p_vaddr,
				       "the program header of type 0x%x does not describe its table",
				       header->p_type);
	}
}

void verify_segments(struct verifier *verifier)
{
	check_elf_header(verifier);
	check_loads(verifier);
	check_kept_segments(verifier);
	check_table_segments(verifier);
}
