#include "cli/gpu/selection.h"

#include "base/memory.h"
#include "report/pattern.h"

const struct option_spec option_arch = {
	.name = "arch",
	.alias = "arch-name",
	.argument = "TARGET",
	.help = "a GPU, such as gfx1100 or gfx90a:xnack-; may be given more than once",
};

const struct option_spec option_kernel = {
	.name = "kernel",
	.argument = "NAME",
	.help = "only this kernel, mangled or not; * and ? are wildcards; may be given more than once",
};

const struct option_spec option_functions = {
	.name = "functions",
	.help = "also the device functions, which kernels call",
};

/* Build systems keep their lists with commas or semicolons. */
static bool read_list(const char *list, gpu_word_reader *read_word, const struct invocation *invocation,
		      void *context)
{
	static const char separators[] = ",; ";
	AUTO_FREE char *copy = memory_string(list);
	char *rest;
	const char *word = strtok_r(copy, separators, &rest);

	if (!word)
		return read_word(invocation, list, context);
	for (; word; word = strtok_r(NULL, separators, &rest))
		if (!read_word(invocation, word, context))
			return false;
	return true;
}

bool gpu_read_lists(const struct invocation *invocation, const struct option_spec *spec,
		    gpu_word_reader *read_word, void *context)
{
	vector_for_each (given, &invocation->options)
		if (given->spec == spec && !read_list(given->value, read_word, invocation, context))
			return false;
	return true;
}

static bool add_device(const struct invocation *invocation, const char *text, void *devices)
{
	struct gpu_target device;
	const char *triple = strstr(text, "amdgcn-");
	bool parsed = triple ? gpu_target_parse_triple(&device, triple) : gpu_target_parse(&device, text);

	if (!parsed || !(string_starts_with(device.name, "gfx") || string_starts_with(device.name, "sm_") ||
			 gpu_target_is_portable(&device))) {
		cli_usage_error(invocation->command,
				"'%s' is not a GPU target such as gfx1100 or gfx90a:xnack-", text);
		return false;
	}
	if (!device.processor && string_starts_with(device.name, "gfx"))
		cli_warn("%s is not a known processor, so only code of exactly that name matches",
			 device.processor_name);
	gpu_targets_add(devices, &device);
	return true;
}

bool gpu_read_devices(const struct invocation *invocation, struct gpu_targets *devices)
{
	return gpu_read_lists(invocation, &option_arch, add_device, devices);
}

static uint64_t *best_match(struct kernel_filter *filter, const struct given_option *given)
{
	return map_insert(&filter->matches, given - filter->invocation->options.items);
}

static bool matches_part(const char *pattern, const char *symbol)
{
	AUTO_FREE char *wider = memory_format("*%s*", pattern);

	return pattern_matches_symbol(wider, symbol);
}

bool kernel_filter_wants(struct kernel_filter *filter, const char *symbol)
{
	bool wanted = !invocation_has(filter->invocation, &option_kernel);

	vector_for_each (given, &filter->invocation->options) {
		if (given->spec != &option_kernel)
			continue;

		uint64_t *best = best_match(filter, given);

		if (pattern_matches_symbol(given->value, symbol)) {
			*best = MATCHES_KERNEL;
			wanted = true;
		} else if (*best < MATCHES_PART && matches_part(given->value, symbol)) {
			*best = MATCHES_PART;
		}
	}
	return wanted;
}

static void pass_over_function(struct kernel_filter *filter, const char *symbol)
{
	vector_for_each (given, &filter->invocation->options)
		if (given->spec == &option_kernel && *best_match(filter, given) < MATCHES_FUNCTION &&
		    pattern_matches_symbol(given->value, symbol))
			*best_match(filter, given) = MATCHES_FUNCTION;
}

void kernel_filter_apply(struct kernel_filter *filter, struct gpu_kernel_table *table)
{
	/* By the index of a name, which comes once for each target. */
	AUTO_FREE bool *is_asked = memory_zeroed(table->names.count, sizeof(bool));
	AUTO_FREE bool *is_wanted = memory_zeroed(table->names.count, sizeof(bool));
	bool takes_functions = invocation_has(filter->invocation, &option_functions);
	size_t kept = 0;

	vector_for_each (kernel, &table->kernels) {
		const char *symbol = table->names.items[kernel->name];

		if (kernel->is_function && !takes_functions) {
			pass_over_function(filter, symbol);
			continue;
		}
		if (!is_asked[kernel->name])
			is_wanted[kernel->name] = kernel_filter_wants(filter, symbol);
		is_asked[kernel->name] = true;
		if (is_wanted[kernel->name])
			table->kernels.items[kept++] = *kernel;
	}
	table->kernels.count = kept;
}

const char *kernel_filter_unmatched(const struct kernel_filter *filter, enum kernel_match *nearest)
{
	vector_for_each (given, &filter->invocation->options) {
		const uint64_t *best = map_find(&filter->matches, given - filter->invocation->options.items);

		*nearest = best ? *best : MATCHES_NOTHING;
		if (given->spec == &option_kernel && *nearest != MATCHES_KERNEL)
			return given->value;
	}
	return NULL;
}

void kernel_filter_deinit(struct kernel_filter *filter)
{
	map_deinit(&filter->matches);
}
