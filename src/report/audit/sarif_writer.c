/* SARIF that leaves nothing out: a result for each finding, and a notification for each unreadable file. */
#include "report/audit/identity.h"
#include "report/audit/sarif.h"

static json_t *make_suppressions(const struct finding_record *finding)
{
	if (!finding->suppression)
		return json_array();
	return json_pack("[{s:s,s:s,s:o}]", "kind", "external", "status", "accepted", "justification",
			 json_text(finding->suppression_reason));
}

static void write_file(struct report *report, const struct file_record *file)
{
	struct sarif *sarif = report->state;
	CLEANUP(map_deinit) struct map seen = {0};
	uint64_t identity = identity_of_path(file->path);

	sarif_note_file(sarif, file);
	vector_for_each (finding, &file->findings) {
		json_t *result = sarif_result(sarif, file, finding, NULL);

		json_object_set_new(result, "suppressions", make_suppressions(finding));
		sarif_set_fingerprints(result, sarif_identity(identity, finding), &seen);
		json_stream_value(&sarif->json, NULL, result);
	}
}

static void begin(struct report *report)
{
	report->state = memory_zeroed(1, sizeof(struct sarif));
	sarif_begin(report->state, report->stream, true);
}

static void end(struct report *report)
{
	AUTO_FREE struct sarif *sarif = report->state;

	sarif_end(sarif, report, NULL);
}

const struct report_writer sarif_writer = {begin, write_file, end};
