/* The file must load on a kernel whose pages have the size that the user names. */
#include "checks/headers/headers.h"

#include <inttypes.h>

static const struct rule misaligned = {
	.id = "page-size/misaligned",
	.severity = SEVERITY_ERROR,
	.summary = "the file does not load with pages of this size",
	.meaning = "A segment is aligned to less than --page-size, or its address and its offset differ "
		   "within a page, so the loader refuses the file. On Android the end of RELRO is rounded "
		   "up, and a file crashes if that covers data which it writes.",
	.remedy = "Link with -z max-page-size=BYTES and -z common-page-size=BYTES.",
};

static bool check_alignment(struct audit *audit, const GElf_Phdr *load, uint64_t page)
{
	if (load->p_align >= page && (load->p_vaddr - load->p_offset) % page == 0)
		return true;
	report_file(audit, &misaligned);
	if (load->p_align < page)
		audit_describe(&audit->log,
			       "the segment at 0x%" PRIx64 " is aligned to %" PRIu64
			       " bytes, too little for pages of %" PRIu64,
			       load->p_vaddr, load->p_align, page);
	else
		audit_describe(&audit->log,
			       "the address and the offset of the segment at 0x%" PRIx64
			       " differ within a page of %" PRIu64 " bytes",
			       load->p_vaddr, page);
	return false;
}

static bool check_data_after_relro(struct audit *audit, const GElf_Phdr *load, const GElf_Phdr *relro,
				   uint64_t page)
{
	uint64_t end = relro->p_vaddr + relro->p_memsz;
	uint64_t first_covered = MAX(end, load->p_vaddr);

	if (!(load->p_flags & PF_W) ||
	    first_covered >= MIN(align_up(end, page), load->p_vaddr + load->p_memsz))
		return true;
	report_file(audit, &misaligned);
	audit_describe(&audit->log,
		       "with pages of %" PRIu64 " bytes, Android makes the data at 0x%" PRIx64 " read-only",
		       page, first_covered);
	return false;
}

static struct outcome check_file(struct audit *audit)
{
	const struct segment *relro = linkage_last_segment(audit->image, PT_GNU_RELRO);
	bool rounds_relro_up = relro && audit->linkage.c_library == C_LIBRARY_BIONIC;
	uint64_t page = audit->options->page_size;

	if (image_is_relocatable(audit->image))
		return NOT_LINKED;
	if (!page)
		return NOT_APPLICABLE("no page size was asked for");
	vector_for_each (segment, &audit->image->segments) {
		const GElf_Phdr *header = &segment->header;

		if (header->p_type == PT_LOAD &&
		    (!check_alignment(audit, header, page) ||
		     (rounds_relro_up && !check_data_after_relro(audit, header, &relro->header, page))))
			break;
	}
	return JUDGED;
}

const struct check check_page_size = {
	.name = "page-size",
	.summary = "the file loads with the pages of --page-size",
	.rules = (const struct rule *const[]){&misaligned, NULL},
	.scope = SCOPE_FILE,
	.check_file = check_file,
};
