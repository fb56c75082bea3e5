#include "report/check_table.h"

static const char *const status_words[] = {
	[CHECK_NOT_RUN] = "-",     [CHECK_NOT_APPLICABLE] = "-", [CHECK_CLEAN] = "yes",
	[CHECK_FINDINGS] = "gaps", [CHECK_ABSENT] = "no",        [CHECK_INCOMPLETE] = "?",
};

/* A rule about headers with a short name, such as relro/partial, says more than "gaps". */
static const char *word_of_fault(const struct check *check, const struct rule *rule)
{
	const char *name = rule ? strchr(rule->id, '/') + 1 : NULL;

	return name && check->scope == SCOPE_FILE && !strchr(name, '-') ? name : status_words[CHECK_FINDINGS];
}

static int width_of(const struct check *check)
{
	size_t width = strlen(check->name);

	for (const struct rule *const *rule = check->rules; *rule; rule++)
		width = MAX(width, strlen(word_of_fault(check, (*rule)->is_absence ? NULL : *rule)));
	return (int)width;
}

static const char *color_of(const struct palette *palette, enum check_status status)
{
	switch (status) {
	case CHECK_CLEAN:
		return palette->good;
	case CHECK_ABSENT:
		return palette->error;
	case CHECK_FINDINGS:
		return palette->warning;
	default:
		return palette->dim;
	}
}

void check_table_write_header(FILE *stream, const struct palette *palette, check_set columns,
			      const char *title)
{
	fputs(palette->bold, stream);
	for (size_t i = 0; i < check_count; i++)
		if (columns >> i & 1)
			fprintf(stream, "%-*s ", width_of(checks[i]), checks[i]->name);
	fprintf(stream, "%s%s\n", title, palette->reset);
}

void check_table_write_cells(FILE *stream, const struct palette *palette, check_set columns,
			     const struct check_cell *cells)
{
	for (size_t i = 0; i < check_count; i++) {
		if (!(columns >> i & 1))
			continue;

		enum check_status status = cells[i].status;
		const char *word = status == CHECK_FINDINGS ? word_of_fault(checks[i], cells[i].fault)
							    : status_words[status];

		fprintf(stream, "%s%-*s%s ", color_of(palette, status), width_of(checks[i]), word,
			palette->reset);
	}
}
