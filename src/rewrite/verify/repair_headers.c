/* The headers that a repair may change: the stack's permissions, and the marks among the GNU properties. */
#include "elf/note.h"
#include "rewrite/verify/verifier.h"

enum {
	PROPERTY_ALIGNMENT = 8
};

static const struct segment *added_properties(const struct verifier *verifier)
{
	const struct segment *segment = image_find_segment(verifier->new->image, PT_GNU_PROPERTY);

	return segment && segment->header.p_vaddr >= verifier->old_end ? segment : NULL;
}

bool verifier_is_repaired_segment(const struct verifier *verifier, const struct image *image,
				  const struct segment *segment)
{
	uint32_t type = segment->header.p_type;

	if (!verifier->survey || type == PT_GNU_STACK)
		return verifier->survey;
	return added_properties(verifier) &&
	       (segment == image_find_segment(image, PT_GNU_PROPERTY) ||
		(type == PT_NOTE && segment == note_segment_of_properties(image)));
}

/* Gives false after the last. */
static bool next_stack_header(const struct image *image, size_t *index, GElf_Phdr *header)
{
	while (*index < image->segments.count) {
		*header = image->segments.items[(*index)++].header;
		header->p_offset = 0;
		if (header->p_type == PT_GNU_STACK)
			return true;
	}
	return false;
}

static void check_stack(struct verifier *verifier)
{
	struct additions *additions = &verifier->verification->additions;
	bool is_added = !image_find_segment(verifier->old->image, PT_GNU_STACK);
	size_t old_index = 0;
	size_t new_index = 0;
	GElf_Phdr old;
	GElf_Phdr new;

	for (;;) {
		bool has_old = next_stack_header(verifier->old->image, &old_index, &old);
		bool has_new = next_stack_header(verifier->new->image, &new_index, &new);

		if (!has_old && !has_new)
			break;
		if (has_old == has_new && memcmp(&old, &new, sizeof new) == 0)
			continue;
		if (is_added)
			old = (GElf_Phdr){.p_type = PT_GNU_STACK, .p_align = new.p_align};
		old.p_flags = PF_R | PF_W;
		if (!has_new || !(has_old || is_added) || memcmp(&old, &new, sizeof new) != 0)
			verifier_fault(verifier, FAULT_HEADER, 0, "the header for the stack has changed");
		additions->is_stack_protected = true;
	}
	if (additions->is_stack_protected && (verifier->survey->barred & FIX_BIT(FIX_NX)))
		verifier_fault(verifier, FAULT_MARK, 0, "the code may need an executable stack");
}

/* The next property that holds no marks. */
static bool next_other_property(const struct image *image, struct cursor *cursor, uint32_t marks_type,
				uint32_t *type, struct span *value)
{
	while (note_next_property(image, cursor, type, value))
		if (*type != marks_type)
			return true;
	return false;
}

static bool keeps_other_properties(const struct verifier *verifier, uint32_t marks_type)
{
	const struct image *old_image = verifier->old->image;
	const struct image *new_image = verifier->new->image;
	struct cursor old = image_cursor(old_image, note_properties(old_image));
	struct cursor new = image_cursor(new_image, note_properties(new_image));
	uint32_t old_type, new_type;
	struct span old_value, new_value;

	while (next_other_property(old_image, &old, marks_type, &old_type, &old_value))
		if (!next_other_property(new_image, &new, marks_type, &new_type, &new_value) ||
		    old_type != new_type || !spans_equal(old_value, new_value))
			return false;
	return !next_other_property(new_image, &new, marks_type, &new_type, &new_value) && !new.failed;
}

/* Loaders stop reading at the first property that is out of order. */
static bool is_sorted(const struct image *image)
{
	struct cursor cursor = image_cursor(image, note_properties(image));
	struct span value;

	for (uint32_t type, before = 0; note_next_property(image, &cursor, &type, &value); before = type)
		if (type <= before)
			return false;
	return true;
}

static bool is_readable_by_loaders(const struct image *image, const struct segment *segment)
{
	const struct segment *note = note_segment_of_properties(image);
	GElf_Phdr header = segment->header;

	header.p_type = PT_NOTE;
	return note && memcmp(&header, &note->header, sizeof header) == 0 &&
	       header.p_align == PROPERTY_ALIGNMENT && header.p_vaddr % PROPERTY_ALIGNMENT == 0 &&
	       header.p_filesz == header.p_memsz &&
	       image_bytes_at(image, header.p_vaddr).data == segment->bytes.data && is_sorted(image);
}

static void check_marks(struct verifier *verifier, const struct segment *segment)
{
	const struct image *old = verifier->old->image;
	const struct image *new = verifier->new->image;
	const struct machine *machine = verifier->old->machine;
	fix_set possible = fixes_of_machine(machine) & FIXES_WITH_MARKS;
	/* One property holds all of a machine's marks. */
	uint32_t type = fix_mark(__builtin_ctz(possible), machine).property;
	uint32_t expected = note_property_bits(old, type);
	uint32_t bits = note_property_bits(new, type);

	fix_for_each (fix, possible) {
		struct protection_mark mark = fix_mark(fix, machine);
		bool was_in_force = (expected & mark.bits) &&
				    (!mark.needs_header || image_find_segment(old, PT_GNU_PROPERTY));

		if ((bits & mark.bits) && !was_in_force)
			verifier->verification->additions.marks |= FIX_BIT(fix);
		if (!was_in_force)
			expected = (expected & ~mark.bits) | (bits & mark.bits);
	}
	if (!is_readable_by_loaders(new, segment) || bits != expected ||
	    note_find_property(new, type).size != sizeof bits || !keeps_other_properties(verifier, type) ||
	    !verifier->verification->additions.marks)
		verifier_fault(verifier, FAULT_HEADER, segment->header.p_vaddr,
			       "the GNU properties are not the old ones with more marks");
}

void verify_repaired_headers(struct verifier *verifier)
{
	check_stack(verifier);
	if (added_properties(verifier))
		check_marks(verifier, added_properties(verifier));
	fix_for_each (fix, verifier->verification->additions.marks & verifier->survey->barred)
		verifier_fault(verifier, FAULT_MARK, 0, "the old code cannot be shown to be ready for %s",
			       fix_name(fix));
}
