#include "report/repair/additions.h"

void repair_write_additions(FILE *stream, const struct additions *additions)
{
	const struct {
		size_t count;
		const char *one;
		const char *many;
	} counts[] = {
		{additions->added_entries, "unwind entry added", "unwind entries added"},
		{additions->mended_entries, "unwind entry changed", "unwind entries changed"},
		{additions->signed_functions, "function signed", "functions signed"},
		{additions->pads, "landing pad added", "landing pads added"},
		{additions->rerouted_jumps, "tail call rerouted", "tail calls rerouted"},
	};
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_LENGTH(counts); i++) {
		if (!counts[i].count)
			continue;
		fprintf(stream, "%s%zu %s", separator, counts[i].count,
			counts[i].count == 1 ? counts[i].one : counts[i].many);
		separator = ", ";
	}
	if (additions->is_stack_protected) {
		fprintf(stream, "%sstack no longer executable", separator);
		separator = ", ";
	}
	fix_for_each (fix, additions->marks) {
		fprintf(stream, "%smarked for %s", separator, fix_name(fix));
		separator = ", ";
	}
	if (!*separator)
		fputs("no code, row or mark has changed", stream);
}

json_t *repair_fixes_json(fix_set fixes)
{
	json_t *names = json_array();

	fix_for_each (fix, fixes)
		json_array_append_new(names, json_string(fix_name(fix)));
	return names;
}

json_t *repair_additions_json(const struct additions *additions)
{
	return json_pack("{sI sI sI sI sI sb so}", "unwind_entries_added",
			 (json_int_t)additions->added_entries, "unwind_entries_changed",
			 (json_int_t)additions->mended_entries, "functions_signed",
			 (json_int_t)additions->signed_functions, "pads_added", (json_int_t)additions->pads,
			 "tail_calls_rerouted", (json_int_t)additions->rerouted_jumps, "stack_protected",
			 additions->is_stack_protected, "marks", repair_fixes_json(additions->marks));
}
