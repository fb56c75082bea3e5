/* No memory of the process should be writable and executable at once. */
#include "checks/headers/headers.h"

#include <inttypes.h>

static const struct rule executable_stack = {
	.id = "nx/executable-stack",
	.severity = SEVERITY_NOTE,
	.summary = "the file asks for an executable stack",
	.meaning = "PT_GNU_STACK has the execute flag, or is missing on a machine where that means the same. "
		   "An overflow can then run code that it wrote to the stack. Under glibc, one such library "
		   "makes every stack of the process executable, and from 2.41 dlopen refuses it.",
	.remedy = "Link with -z noexecstack. The usual cause is an assembly file without a .note.GNU-stack "
		  "section, or the address of a nested function, which -Wtrampolines shows.",
	.is_gap = true,
	.is_absence = true,
};

static const struct rule writable_code = {
	.id = "nx/writable-code",
	.severity = SEVERITY_NOTE,
	.summary = "a segment is both writable and executable",
	.meaning = "The segment is mapped with both rights, so a stray write can become code. Android "
		   "refuses to load such a file.",
	.remedy = "Find the section with the flags \"awx\" in readelf -lW, and split it into code and data. "
		  "Do not link with -N, or with a script that puts both in one segment.",
	.is_gap = true,
};

static const struct rule text_relocations = {
	.id = "nx/text-relocations",
	.severity = SEVERITY_NOTE,
	.summary = "the loader must write into the code to relocate it",
	.meaning = "The file has DT_TEXTREL or DF_TEXTREL. The loader makes its code writable while it "
		   "relocates it, and the changed pages are no longer shared. Android, and SELinux by "
		   "default, refuse that.",
	.remedy = "Compile with -fPIC, and move addresses in assembly from .text to .data.rel.ro. Linking "
		  "with -z text names each place.",
	.is_gap = true,
};

static void check_segments(struct audit *audit)
{
	vector_for_each (segment, &audit->image->segments) {
		const GElf_Phdr *header = &segment->header;

		if (header->p_type == PT_LOAD && header->p_flags & PF_W && header->p_flags & PF_X) {
			report_file(audit, &writable_code);
			audit_describe(&audit->log,
				       "the segment at 0x%" PRIx64 " is both writable and executable",
				       header->p_vaddr);
			return;
		}
	}
}

static struct outcome check_file(struct audit *audit)
{
	const struct linkage *linkage = &audit->linkage;

	if (image_is_relocatable(audit->image))
		return NOT_LINKED;

	enum stack_request stack =
		linkage_stack_request(audit->image, linkage->is_program, linkage->c_library);

	if (stack == REQUEST_EXECUTABLE_BY_HEADER || stack == REQUEST_EXECUTABLE_BY_DEFAULT)
		report_file(audit, &executable_stack);
	if (stack == REQUEST_EXECUTABLE_BY_DEFAULT)
		audit_describe(&audit->log,
			       "the file has no PT_GNU_STACK, so on %s it gets executable stacks",
			       image_machine_name(audit->image));
	check_segments(audit);
	if (linkage->flags & DF_TEXTREL)
		report_file(audit, &text_relocations);
	if (stack == REQUEST_UNKNOWN)
		return SKIPPED("no PT_GNU_STACK, and this machine's default is not known");
	return linkage->is_damaged ? DAMAGED_LINKAGE : JUDGED;
}

const struct check check_nx = {
	.name = "nx",
	.summary = "no memory is both writable and executable",
	.rules = (const struct rule *const[]){&executable_stack, &writable_code, &text_relocations, NULL},
	.scope = SCOPE_FILE,
	.check_file = check_file,
};
