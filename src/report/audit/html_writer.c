/* One self-contained page: the files in page/, and for their script the JSON report with its long lists
 * packed. */
#include "report/audit/json_writer.h"

#include "base/memory.h"
#include "report/audit/explain.h"
#include "report/audit/html_rows.h"
#include "report/audit/rules.h"

/* What stands before and after the data; made by page/embed.py. */
extern const char page_start[];
extern const char page_end[];

/* JSON has '<' only inside strings, where an escape means the same. With none, no name can end the script. */
static ssize_t write_escaped(void *page, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			fputs("\\u003c", page);
		else
			fputc_unlocked(bytes[i], page);
	}
	return (ssize_t)size;
}

static void write_rules(FILE *data)
{
	rule_list rules = {0};

	for (size_t i = 0; rules_at(i); i++)
		vector_push(&rules, rules_at(i));
	explain_as_json(data, &rules);
	vector_deinit(&rules);
}

/* The data is an array of two documents: those of `explain` and of `audit`. */
static void begin(struct report *report)
{
	struct report *data = memory_copy(report, sizeof *report);

	report->state = data;
	data->stream = fopencookie(report->stream, "w", (cookie_io_functions_t){.write = write_escaped});
	if (!data->stream)
		memory_exhausted();
	fputs(page_start, report->stream);
	fputc('[', data->stream);
	write_rules(data->stream);
	fputc(',', data->stream);
	json_writer.begin(data);
}

static void write_file(struct report *report, const struct file_record *file)
{
	const struct report *data = report->state;
	struct file_record without_ranges = *file;

	without_ranges.unchecked.count = 0;
	json_stream_object(data->state, NULL);
	json_write_about_file(data, &without_ranges);
	html_write_unchecked(data->state, file);
	html_write_findings(data->state, file);
	json_stream_close(data->state);
}

static void end(struct report *report)
{
	AUTO_FREE struct report *data = report->state;
	struct report ending = *report;

	ending.stream = data->stream;
	ending.state = data->state;
	json_writer.end(&ending);
	fputc(']', data->stream);
	fclose(data->stream);
	fputs(page_end, report->stream);
}

const struct report_writer html_writer = {begin, write_file, end};
