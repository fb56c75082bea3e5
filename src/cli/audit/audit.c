#include "cli/audit/commands.h"

#include "base/memory.h"
#include "base/number.h"
#include "cli/audit/check_options.h"
#include "cli/audit/scan.h"
#include "cli/directories.h"

#include <inttypes.h>

static const struct option_spec option_debug_dir = {
	.name = "debug-dir", .argument = "DIR", .help = "look here too for debug files with names and lines"};
static const struct option_spec option_show_code = {
	.name = "show-code", .help = "show the instructions around each finding (needs libLLVM)"};
static const struct option_spec option_shard = {.name = "shard",
						.argument = "K/N",
						.help = "audit part K of N of the files, for 'elfvet merge'",
						.leaves_results = true};

static const struct option_spec option_cache = {.name = "cache",
						.argument = "DIR",
						.help = "reuse the results of unchanged files and packages",
						.leaves_results = true};
static const struct option_spec option_cache_size = {
	.name = "cache-size",
	.argument = "BYTES",
	.help = "keep the cache within this size (default: 1 GiB)",
	.leaves_results = true};

enum {
	DEFAULT_CACHE_SIZE = 1 << 30
};

static bool parse_shard(const char *text, struct shard *shard)
{
	AUTO_FREE char *copy = memory_string(text);
	char *count = copy;
	const char *index = strsep(&count, "/");

	return count && number_parse(index, 10, &shard->index) && number_parse(count, 10, &shard->count) &&
	       shard->index >= 1 && shard->index <= shard->count && shard->count <= MOST_SHARDS;
}

static bool read_shard(const struct invocation *invocation, struct shard *shard)
{
	const char *text = invocation_value(invocation, &option_shard);

	if (!text || parse_shard(text, shard))
		return true;
	cli_usage_error(invocation->command, "--shard takes K/N with K from 1 to N, such as 2/8, not '%s'",
			text);
	return false;
}

/* `paths` has room for every option. */
static struct debug_folders read_debug_folders(const struct invocation *invocation, const char **paths)
{
	size_t count = 0;

	vector_for_each (given, &invocation->options) {
		if (given->spec != &option_debug_dir)
			continue;
		if (!is_directory(given->value))
			cli_warn("--debug-dir: %s is not a directory", given->value);
		paths[count++] = given->value;
	}
	return (struct debug_folders){paths, count};
}

static bool open_cache(const struct invocation *invocation, const struct collect_options *options,
		       struct cache *cache)
{
	const char *path = invocation_value(invocation, &option_cache);
	uint64_t size = DEFAULT_CACHE_SIZE;
	struct error error;

	if (!invocation_number(invocation, &option_cache_size, 1, INT64_MAX, &size))
		return false;
	if (!path && invocation_has(invocation, &option_cache_size)) {
		cli_usage_error(invocation->command, "--cache-size needs --cache");
		return false;
	}
	if (path && !cache_open(cache, path, size, options, &error)) {
		cli_fail("--cache: %s", error.message);
		return false;
	}
	return true;
}

/* Baselines and waivers count by their text, since each machine may keep them in another place. */
static void record_settings(const struct invocation *invocation, struct reporting *reporting,
			    struct arena *arena)
{
	string_list *settings = &reporting->report.shard.settings;

	vector_push(settings, "elfvet " ELFVET_VERSION);
	vector_for_each (given, &invocation->options) {
		const struct option_spec *spec = given->spec;

		if (spec->leaves_results)
			continue;
		if (spec->names_input)
			vector_push(settings, arena_format(arena, "--%s with the digest %" PRIx64, spec->name,
							   reporting->gate_files_digest));
		else if (given->value)
			vector_push(settings, arena_format(arena, "--%s %s", spec->name, given->value));
		else
			vector_push(settings, arena_format(arena, "--%s", spec->name));
	}
}

/* Any JSON report may become a baseline, and an entry of the cache must serve every format. */
static bool needs_traits(const struct invocation *invocation)
{
	return invocation->format == FORMAT_JSON || invocation_has(invocation, &option_baseline) ||
	       invocation_has(invocation, &option_cache);
}

/* `merge --strict` may judge any JSON report later, and an entry of the cache may serve a strict run. */
static enum packed_effort choose_effort(const struct invocation *invocation)
{
	bool may_be_strict = invocation_has(invocation, &option_strict) ||
			     invocation->format == FORMAT_JSON || invocation_has(invocation, &option_cache);

	return may_be_strict ? PACKED_THOROUGH : PACKED_QUICK;
}

static enum exit_code run_audit(const struct invocation *invocation)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	CLEANUP(reporting_deinit) struct reporting reporting = {.report.strictness = NOT_STRICT};
	CLEANUP(cache_close) struct cache cache = {0};
	struct shard *shard = &reporting.report.shard;
	AUTO_FREE const char **debug_paths = memory_zeroed(invocation->options.count, sizeof *debug_paths);
	struct collect_options options = {
		.debug_folders = read_debug_folders(invocation, debug_paths),
		.effort = choose_effort(invocation),
		.with_traits = needs_traits(invocation),
		.show_code = invocation_has(invocation, &option_show_code),
	};

	if (!check_options_read(invocation, &options.audit) || !read_shard(invocation, shard))
		return EXIT_TROUBLE;
	reporting.gate.required = options.audit.required;
	reporting.gate.only_input = invocation->operand_count == 1 ? invocation->operands[0] : NULL;
	directories_find(invocation->operands, invocation->operand_count, &shard->directories);
	if (!shard->count)
		vector_for_each (directory, &shard->directories)
			reporting_expect_files_in(&reporting, *directory);
	if (!open_cache(invocation, &options, &cache) || !reporting_open(&reporting, invocation))
		return EXIT_TROUBLE;
	record_settings(invocation, &reporting, &arena);
	for (size_t i = 0; i < invocation->operand_count; i++)
		run_add_input(&reporting.report.run, invocation->operands[i]);
	scan_operands(invocation, &options, cache.folder.path ? &cache : NULL, &reporting);
	return reporting_finish(&reporting);
}

const struct command command_audit = {
	.name = "audit",
	.operands = "PATH...",
	.summary = "check the hardening and unwind tables of binaries, packages and trees",
	.details = "A LIST is names of checks with commas between them; 'elfvet explain' shows them all.\n"
		   "Exits with 0 when nothing above a note was found, 1 on findings, and 2 when an input\n"
		   "could not be read or holds nothing to check.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_CODE_SCANNING,
	.options = (const struct option_spec *const[]){&option_checks, &option_require, &option_auth_traps,
						       &option_guard_size, &option_page_size,
						       &option_no_shortcuts, &option_min_coverage,
						       &option_strict, &option_fail_on, &option_baseline,
						       &option_waivers, &option_debug_dir, &option_show_code,
						       &option_all, &option_shard, &option_cache,
						       &option_cache_size, &option_output, NULL},
	.run = run_audit,
};
