/* What the loader fills in should be read-only afterwards. Addresses decide that, whatever the flags say. */
#include "checks/headers/headers.h"
#include "checks/headers/slots.h"

#include <inttypes.h>

enum {
	SMALLEST_PAGE = 4096,
	LARGEST_PAGE = 65536,
};

static const struct rule absent = {
	.id = "relro/absent",
	.severity = SEVERITY_NOTE,
	.summary = "nothing is made read-only after relocation",
	.meaning = "The file has no PT_GNU_RELRO, so its table of addresses, its dynamic segment and its "
		   "lists of constructors stay writable. One stray write there redirects a call. Binding at "
		   "start-up does not help without it.",
	.remedy = "Link with -z relro -z now.",
	.is_gap = true,
	.is_absence = true,
};

static const struct rule partial = {
	.id = "relro/partial",
	.severity = SEVERITY_NOTE,
	.summary = "the slots of the PLT stay writable",
	.meaning =
		"Some slots through which the file calls functions lie outside PT_GNU_RELRO. That is so "
		"after a lazy link, even if the bind-now flag was set later, and for the ifuncs of a static "
		"program.",
	.remedy = "Link with -z now, also when linking statically.",
	.is_gap = true,
};

static const struct rule short_range = {
	.id = "relro/short",
	.severity = SEVERITY_NOTE,
	.summary = "the end of the read-only range stays writable",
	.meaning = "The loader rounds the end of PT_GNU_RELRO down to a page. The file can be loaded with "
		   "pages so large that this leaves out some of the range, or all of it. With --page-size, "
		   "that size is judged and this is an error.",
	.remedy = "Link with -z common-page-size set to the largest page, such as 65536 for lld on AArch64.",
	.is_gap = true,
};

static bool has_tables_to_protect(const struct audit *audit)
{
	const struct image *image = audit->image;
	const struct segment *dynamic = image_find_segment(image, PT_DYNAMIC);

	return (dynamic && !image_is_read_only(image, dynamic->header.p_vaddr)) ||
	       image_find_section_of_type(image, SHT_INIT_ARRAY) ||
	       image_find_section_of_type(image, SHT_FINI_ARRAY) ||
	       image_dynamic_value(image, DT_INIT_ARRAY) || image_dynamic_value(image, DT_PLTGOT) ||
	       (linkage_is_static(&audit->linkage) && audit->linkage.c_library == C_LIBRARY_GLIBC);
}

/* The largest that both the file and its machine allow. */
static uint64_t largest_page(const struct image *image)
{
	uint64_t of_machine = image_abi(image)->loading.largest_page;
	uint64_t alignment = SMALLEST_PAGE;

	vector_for_each (segment, &image->segments)
		if (segment->header.p_type == PT_LOAD)
			alignment = MAX(alignment, segment->header.p_align);
	return MIN(alignment, of_machine ? of_machine : LARGEST_PAGE);
}

static void check_end(struct audit *audit, const GElf_Phdr *range)
{
	uint64_t page = audit->options->page_size ? audit->options->page_size : largest_page(audit->image);
	uint64_t past_page = (range->p_vaddr + range->p_memsz) % page;
	uint64_t protected_size = range->p_memsz - MIN(past_page, range->p_memsz);
	/* What follows the file's bytes is padding. */
	uint64_t size = MIN(range->p_filesz, range->p_memsz);

	if (protected_size >= size)
		return;
	report_file(audit, &short_range)->severity =
		audit->options->page_size ? SEVERITY_ERROR : SEVERITY_NOTE;
	audit_describe(&audit->log,
		       "with pages of %" PRIu64 " bytes, %" PRIu64 " of the %" PRIu64
		       " bytes of RELRO stay writable",
		       page, size - protected_size, size);
}

static struct outcome check_file(struct audit *audit)
{
	const struct linkage *linkage = &audit->linkage;
	const struct segment *range = linkage_last_segment(audit->image, PT_GNU_RELRO);

	if (image_is_relocatable(audit->image))
		return NOT_LINKED;

	struct slot_count slots = slots_count(audit->image, linkage, range);

	if (!range || !range->header.p_memsz) {
		if (!slots.all && !has_tables_to_protect(audit))
			return NOT_APPLICABLE("there is nothing to protect");
		report_file(audit, &absent);
		return JUDGED;
	}
	if (slots.outside) {
		report_file(audit, &partial);
		audit_describe(&audit->log, "RELRO leaves PLT slots writable: %" PRIu64 " of %" PRIu64,
			       slots.outside, slots.all);
	}
	/* bionic rounds the end up. */
	if (linkage->c_library != C_LIBRARY_BIONIC)
		check_end(audit, &range->header);
	if (linkage->is_damaged)
		return DAMAGED_LINKAGE;
	/* The kernel ignores the header. glibc and bionic apply it to themselves, but musl does not. */
	if (linkage_is_static(linkage) && linkage->c_library == C_LIBRARY_UNKNOWN)
		return SKIPPED("a static program without glibc may never apply its RELRO");
	return slots.doubt ? SKIPPED(slots.doubt) : JUDGED;
}

const struct check check_relro = {
	.name = "relro",
	.summary = "what the loader fills in becomes read-only",
	.rules = (const struct rule *const[]){&absent, &partial, &short_range, NULL},
	.scope = SCOPE_FILE,
	.check_file = check_file,
};
