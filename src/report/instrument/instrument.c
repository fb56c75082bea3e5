#include "report/instrument/instrument.h"

#include "base/text.h"
#include "report/json.h"

#include <inttypes.h>

void instrument_report_text(FILE *stream, const struct palette *palette,
			    const struct instrument_report *report)
{
	const struct instrument_summary *summary = &report->summary;
	const char *heading = "  not counted, since optimize leaves them alone:\n";

	fputs(palette->bold, stream);
	text_write(stream, report->output_path);
	fprintf(stream, "%s: counts %zu function%s with %zu counter%s\n", palette->reset, summary->functions,
		plural(summary->functions), summary->counters, plural(summary->counters));
	fprintf(stream, "  size: %" PRIu64 " to %" PRIu64 " bytes\n", report->input_size,
		report->output_size);
	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		if (!summary->left_alone[reason])
			continue;
		fprintf(stream, "%s    %6zu  %s [%s]\n", heading, summary->left_alone[reason],
			reason_text(reason), reason_name(reason));
		heading = "";
	}
	fputs("  Run it with ELFVET_PROFILE set to the absolute path of a file for the counts.\n", stream);
}

void instrument_report_json(FILE *stream, const struct instrument_report *report)
{
	const struct instrument_summary *summary = &report->summary;
	struct json_stream json;

	json_stream_begin(&json, stream);
	json_stream_value(&json, "old", json_text(report->input_path));
	json_stream_value(&json, "new", json_text(report->output_path));
	json_stream_value(&json, "old_size", json_integer((json_int_t)report->input_size));
	json_stream_value(&json, "new_size", json_integer((json_int_t)report->output_size));
	json_stream_value(&json, "functions", json_integer((json_int_t)summary->functions));
	json_stream_value(&json, "counters", json_integer((json_int_t)summary->counters));
	json_stream_array(&json, "left_alone");
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		if (summary->left_alone[reason])
			json_stream_value(&json, NULL,
					  json_pack("{ss ss sI}", "reason", reason_name(reason), "message",
						    reason_text(reason), "functions",
						    (json_int_t)summary->left_alone[reason]));
	json_stream_close(&json);
	json_stream_end(&json);
}
