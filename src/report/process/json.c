#include "report/audit/record.h"
#include "report/process/process.h"

static json_t *module_path(const struct process *process, size_t module)
{
	return module == NO_MODULE ? json_null() : json_text(process->modules.items[module].file->path);
}

static json_t *module_paths(const struct process *process, const module_list *modules)
{
	json_t *paths = json_array();

	vector_for_each (module, modules)
		json_array_append_new(paths, module_path(process, *module));
	return paths;
}

static json_t *missing_names(const struct process *process)
{
	json_t *names = json_array();

	vector_for_each (missing, &process->missing)
		json_array_append_new(names, json_text(missing->name));
	return names;
}

static json_t *module_to_json(const struct process_report *report, const struct judged_program *program,
			      const struct module *module)
{
	const struct file_protections *file = process_judge_file(report->judge, module);
	json_t *statuses = json_object();

	vector_for_each (protection, &program->verdict->protections)
		json_object_set_new(statuses, checks[protection->check]->name,
				    json_string(check_status_names[file->statuses[protection->check]]));
	return json_pack("{s:o,s:o,s:o}", "path", json_text(module->file->path), "needed_by",
			 module_path(program->process, module->needed_by), "checks", statuses);
}

static json_t *protection_to_json(const struct process *process, const struct process_protection *protection)
{
	return json_pack("{s:s,s:o,s:o}", "state", protection_state_names[protection->state], "because",
			 protection->awaits_missing ? missing_names(process)
						    : module_paths(process, &protection->spoilers),
			 "unjudged", module_paths(process, &protection->unjudged));
}

static void begin(struct process_report *report)
{
	json_stream_begin(&report->json, report->stream);
	json_stream_array(&report->json, "programs");
}

static void write_failure(struct process_report *report, const char *path, const char *message)
{
	json_stream_value(&report->json, NULL,
			  json_pack("{s:o,s:o,s:[],s:[],s:{}}", "path", json_text(path), "error",
				    json_text(message), "modules", "missing", "protections"));
}

static void write_program(struct process_report *report, const struct judged_program *program)
{
	const struct process *process = program->process;
	struct json_stream *json = &report->json;

	json_stream_object(json, NULL);
	json_stream_value(json, "path", json_text(program->path));
	json_stream_value(json, "machine", json_string(image_machine_name(process_image(process))));
	json_stream_array(json, "modules");
	vector_for_each (module, &process->modules)
		json_stream_value(json, NULL, module_to_json(report, program, module));
	json_stream_close(json);
	json_stream_value(json, "missing", missing_names(process));
	json_stream_object(json, "protections");
	vector_for_each (protection, &program->verdict->protections)
		json_stream_value(json, checks[protection->check]->name,
				  protection_to_json(process, protection));
	json_stream_close(json);
	json_stream_array(json, "assumptions");
	vector_for_each (assumption, &process->assumptions)
		json_stream_value(json, NULL, json_string(*assumption));
	json_stream_close(json);
	json_stream_value(json, "unmet", json_text(program->unmet));
	json_stream_close(json);
}

static json_t *library_to_json(const struct ranked_library *library)
{
	json_t *counts = json_object();

	for (size_t i = 0; i < check_count; i++)
		if (library->by_check[i])
			json_object_set_new(counts, checks[i]->name,
					    json_integer((json_int_t)library->by_check[i]));
	return json_pack("{s:o,s:I,s:I,s:o}", "path", json_text(library->file->path), "programs",
			 (json_int_t)library->programs, "alone", (json_int_t)library->alone, "protections",
			 counts);
}

static void end(struct process_report *report, const struct ranking *ranking)
{
	json_stream_close(&report->json);
	json_stream_array(&report->json, "spoilers");
	vector_for_each (library, &ranking->libraries)
		json_stream_value(&report->json, NULL, library_to_json(library));
	json_stream_end(&report->json);
}

const struct process_writer process_json_writer = {begin, write_failure, write_program, end};
