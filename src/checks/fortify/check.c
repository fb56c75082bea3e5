/* _FORTIFY_SOURCE shows in what a file imports. Its absence shows only in calls that it would have replaced.
 */
#include "checks/fortify/copies.h"
#include "checks/fortify/imports.h"
#include "checks/headers/headers.h"

enum {
	SAW_UNCHECKED_COPY = 1
};

static const struct rule absent = {
	.id = "fortify/absent",
	.severity = SEVERITY_NOTE,
	.summary = "the file was not built with _FORTIFY_SOURCE",
	.meaning = "The file calls none of glibc's checked functions, but it makes a call that level 2 would "
		   "have replaced: to printf or the like, or to strcpy, strcat or sprintf with a buffer of "
		   "known size. Overflows of such buffers, and %n in a writable format, go unnoticed.",
	.remedy = "Compile with -O2 -D_FORTIFY_SOURCE=3, or =2 before GCC 12. The macro does nothing without "
		  "optimization.",
	.is_gap = true,
	.is_absence = true,
};

static bool needs_code(const struct audit *audit)
{
	if (audit->linkage.c_library != C_LIBRARY_GLIBC)
		return false;

	struct fortify_imports imports = fortify_read_imports(audit->image);

	return !imports.has_checked && !imports.telltale && imports.has_plain_copy;
}

static struct outcome check_function(struct function_audit *audit)
{
	if (fortify_copies_to_fixed_place(audit))
		audit_observe(audit, SAW_UNCHECKED_COPY);
	return NOT_APPLICABLE("only the whole file is judged");
}

static struct outcome check_file(struct audit *audit)
{
	if (image_is_relocatable(audit->image))
		return NOT_LINKED;
	if (audit->linkage.is_damaged)
		return DAMAGED_LINKAGE;

	struct fortify_imports imports = fortify_read_imports(audit->image);

	if (imports.has_checked)
		return JUDGED;
	/* A static program holds the checked functions either way, and musl's users check in headers. */
	if (audit->linkage.c_library != C_LIBRARY_GLIBC || linkage_is_static(&audit->linkage))
		return NOT_APPLICABLE("only imports from glibc can show that it is missing");
	if (!imports.telltale && !audit_observed(audit))
		return NOT_APPLICABLE("no call shows whether it was used");
	report_file(audit, &absent);
	if (imports.telltale)
		audit_describe(&audit->log, "not fortified: it imports plain %s, and no checked function",
			       imports.telltale);
	else
		audit_describe(&audit->log,
			       "not fortified: it copies into a buffer of known size without a check");
	return JUDGED;
}

const struct check check_fortify = {
	.name = "fortify",
	.summary = "calls of the C library check the size of their buffers",
	.rules = (const struct rule *const[]){&absent, NULL},
	.scope = SCOPE_FILE,
	.needs_code = needs_code,
	.check_function = check_function,
	.check_file = check_file,
};
