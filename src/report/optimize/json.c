#include "report/json.h"

#include "report/optimize/optimize.h"
#include "report/repair/additions.h"

static json_t *json_size(uint64_t value)
{
	return json_integer((json_int_t)value);
}

static json_t *function_name(const struct optimize_report *report, uint64_t address)
{
	const struct symbol *symbol = address ? symbols_at(report->symbols, address) : NULL;

	return json_text(symbol ? symbol->name : NULL);
}

void verification_write_json(struct json_stream *json, const struct verification *verification)
{
	json_stream_value(json, "verified", json_boolean(verification->faults.count == 0));
	json_stream_value(json, "patches", json_size(verification->patches));
	json_stream_value(json, "instructions", json_size(verification->instructions));
	if (verification->is_repair)
		json_stream_value(json, "additions", repair_additions_json(&verification->additions));
	json_stream_array(json, "faults");
	vector_for_each (fault, &verification->faults)
		json_stream_value(json, NULL,
				  json_pack("{ss so so}", "kind", rewrite_fault_kind_name(fault->kind),
					    "address",
					    fault->address ? json_address(fault->address) : json_null(),
					    "message", json_text(fault->message)));
	json_stream_close(json);
}

void verification_report_json(FILE *stream, const char *old_path, const char *new_path,
			      const struct verification *verification)
{
	struct json_stream json;

	json_stream_begin(&json, stream);
	json_stream_value(&json, "old", json_text(old_path));
	json_stream_value(&json, "new", json_text(new_path));
	verification_write_json(&json, verification);
	json_stream_end(&json);
}

static void write_functions(struct json_stream *json, const struct optimize_report *report)
{
	json_stream_array(json, "moved");
	vector_for_each (moved, &report->summary->moved)
		json_stream_value(json, NULL,
				  json_pack("{so so so so sf}", "function",
					    function_name(report, moved->address), "function_address",
					    json_address(moved->address), "copy_address",
					    json_address(moved->copy_address), "copy_size",
					    json_size(moved->copy_size), "weight", moved->weight));
	json_stream_close(json);

	json_stream_array(json, "left_alone");
	vector_for_each (left, &report->summary->left)
		json_stream_value(json, NULL,
				  json_pack("{so so ss ss sb sf}", "function",
					    function_name(report, left->function), "function_address",
					    left->function ? json_address(left->function) : json_null(),
					    "reason", reason_name(left->reason), "message",
					    reason_text(left->reason), "whole", left->whole, "weight",
					    left->weight));
	json_stream_close(json);
}

void optimize_report_json(FILE *stream, const struct optimize_report *report)
{
	const struct optimize_summary *summary = report->summary;
	struct json_stream json;

	json_stream_begin(&json, stream);
	json_stream_value(&json, "old", json_text(report->input_path));
	json_stream_value(&json, "new", json_text(report->output_path));
	json_stream_value(&json, "old_size", json_size(report->input_size));
	json_stream_value(&json, "new_size", json_size(report->output_size));
	json_stream_value(&json, "profile",
			  json_pack("{ss sf sf sf sf sf}", "format", report->profile->format, "weight",
				    report->profile->weight, "weight_in_file", summary->weight_in_file,
				    "weight_moved", summary->weight_moved, "weight_of_older_builds",
				    report->profile->weight_of_older_builds, "weight_carried_over",
				    report->profile->weight_carried_over));
	json_stream_value(&json, "functions_moved", json_size(summary->moved.count));
	json_stream_value(&json, "blocks_moved", json_size(summary->blocks));
	json_stream_value(&json, "bytes_moved", json_size(summary->code_bytes));
	json_stream_value(&json, "debug_units", json_size(report->debug_units));
	json_stream_value(&json, "debug_file", json_text(report->debug_path));
	verification_write_json(&json, report->verification);
	write_functions(&json, report);
	json_stream_end(&json);
}
