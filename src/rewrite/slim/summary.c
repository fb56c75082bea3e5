#include "rewrite/slim/summary.h"

struct slim_record slim_record_of(const struct slim *slim)
{
	return (struct slim_record){
		.action = SLIM_REWRITE,
		.old_size = slim->file->bytes.size,
		.new_size = slim->size,
		.kept = slim->kept,
		.dropped = slim->dropped,
		.left = slim->keeps_others ? SLIM_EMBEDDED_STAYS : NULL,
	};
}

void slim_summary_add(struct slim_summary *summary, const struct slim_record *record)
{
	summary->total.old_size += record->old_size;
	summary->total.new_size += record->new_size;
	summary->total.kept += record->kept;
	summary->total.dropped += record->dropped;
	if (record->path)
		vector_push(&summary->files, *record);
}
