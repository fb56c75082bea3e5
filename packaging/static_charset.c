/*
 * Linked into the static program alone. libarchive converts names to the locale's character set, and loses
 * those that do not fit. Where that program runs there may be no locale but C, so it is told of UTF-8.
 */
#include <langinfo.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap=nl_langinfo */
char *__real_nl_langinfo(nl_item item);
char *__wrap_nl_langinfo(nl_item item);

__attribute__((used)) char *__wrap_nl_langinfo(nl_item item)
{
	return item == CODESET ? "UTF-8" : __real_nl_langinfo(item);
}
/* NOLINTEND(bugprone-reserved-identifier) */
