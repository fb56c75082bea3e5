#include "checks/fortify/imports.h"

#include "elf/symbols.h"

enum {
	LONGEST_NAME = 48
};

/* glibc and bionic have __NAME_chk for these. */
/* clang-format off */
static const char *const checked[] = {
	"FD_CLR", "FD_ISSET", "FD_SET", "asprintf", "confstr", "dprintf", "explicit_bzero", "fdelt", "fgets",
	"fgets_unlocked", "fgetws", "fgetws_unlocked", "fprintf", "fread", "fread_unlocked", "fwprintf",
	"fwrite", "getcwd", "getdomainname", "getgroups", "gethostname", "getlogin_r", "gets", "getwd",
	"inet_ntop", "inet_pton", "longjmp", "mbsnrtowcs", "mbsrtowcs", "mbstowcs", "memchr", "memcpy",
	"memmove", "mempcpy", "memrchr", "memset", "memset_explicit", "obstack_printf", "obstack_vprintf",
	"poll", "ppoll", "ppoll64", "pread", "pread64", "printf", "ptsname_r", "pwrite", "pwrite64", "read",
	"readlink", "readlinkat", "realpath", "recv", "recvfrom", "sendto", "snprintf", "sprintf", "stpcpy",
	"stpncpy", "strcat", "strchr", "strcpy", "strlcat", "strlcpy", "strlen", "strncat", "strncpy",
	"strrchr", "swprintf", "syslog", "ttyname_r", "umask", "vasprintf", "vdprintf", "vfprintf",
	"vfwprintf", "vprintf", "vsnprintf", "vsprintf", "vswprintf", "vsyslog", "vwprintf", "wcpcpy",
	"wcpncpy", "wcrtomb", "wcscat", "wcscpy", "wcslcat", "wcslcpy", "wcsncat", "wcsncpy", "wcsnrtombs",
	"wcsrtombs", "wcstombs", "wctomb", "wmemcpy", "wmemmove", "wmempcpy", "wmemset", "wprintf", "write",
	NULL,
};
/* clang-format on */

static const char *const checked_with_other_names[] = {
	"__open_2",    "__open64_2",     "__openat_2",     "__openat64_2",
	"__mq_open_2", "__stpncpy_chk2", "__strncpy_chk2", NULL,
};

static const char *const telltales[] = {
	"printf", "fprintf", "vprintf", "vfprintf", "dprintf", "asprintf", "syslog", "longjmp", NULL,
};

static const char *const plain_copies[] = {"strcpy", "strcat", "sprintf", NULL};

static bool is_among(const char *name, const char *const *names)
{
	for (; *names; names++)
		if (name[0] == (*names)[0] && strcmp(name, *names) == 0)
			return true;
	return false;
}

static bool cut_suffix(char *name, const char *suffix)
{
	size_t length = strlen(name);

	if (length < strlen(suffix) || strcmp(name + length - strlen(suffix), suffix) != 0)
		return false;
	name[length - strlen(suffix)] = '\0';
	return true;
}

static void note_import(struct fortify_imports *imports, const char *name)
{
	char stem[LONGEST_NAME + 1] = "";
	size_t length = strnlen(name, sizeof stem);

	if (length > LONGEST_NAME)
		return;
	memcpy(stem, name, length);

	/* Where long double has two forms, glibc has __printfieee128 and __printf_chkieee128. */
	bool is_variant = cut_suffix(stem, "ieee128");

	if (string_starts_with(stem, "__") && cut_suffix(stem, "_chk"))
		imports->has_checked |= is_among(stem + 2, checked);
	else if (is_among(name, checked_with_other_names))
		imports->has_checked = true;
	else if (!imports->telltale && is_among(is_variant ? stem + strspn(stem, "_") : stem, telltales))
		imports->telltale = name;
	imports->has_plain_copy |= fortify_is_plain_copy(name);
}

struct fortify_imports fortify_read_imports(const struct image *image)
{
	struct symbol_entries entries = symbols_dynamic_entries(image);
	struct fortify_imports imports = {0};
	struct symbol_entry entry;

	for (size_t i = 1; !imports.has_checked && object_symbol(image, &entries, i, &entry); i++)
		if (entry.raw.st_shndx == SHN_UNDEF)
			note_import(&imports, entry.name);
	return imports;
}

bool fortify_is_plain_copy(const char *name)
{
	return is_among(name, plain_copies);
}
