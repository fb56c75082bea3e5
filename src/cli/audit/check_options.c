#include "cli/audit/check_options.h"

#include "api/check_list.h"

enum {
	SMALLEST_PAGE = 1 << 12,
	LARGEST_PAGE = 1 << 30,
};

const struct option_spec option_checks = {
	.name = "checks", .argument = "LIST", .help = "run only these checks (default: all that apply)"};
const struct option_spec option_require = {
	.name = "require",
	.argument = "LIST",
	.help = "these protections, or all, must be present; list every gap"};
const struct option_spec option_auth_traps = {.name = "auth-traps-on-failure",
					      .help = "assume a CPU with FEAT_FPAC"};
const struct option_spec option_guard_size = {
	.name = "guard-size",
	.argument = "BYTES",
	.help = "the stack's guard (default: 65536 on AArch64, 4096 on x86-64)"};
const struct option_spec option_page_size = {
	.name = "page-size",
	.argument = "BYTES",
	.help = "each file must load, and keep its RELRO, with such pages"};
const struct option_spec option_no_shortcuts = {
	.name = "no-shortcuts",
	.help = "take the long way everywhere, to test that the report stays the same",
	.leaves_results = true};

bool check_options_read_list(const struct invocation *invocation, const struct option_spec *spec,
			     check_set *set)
{
	bool (*parse)(const char *, check_set *, struct error *) =
		spec == &option_require ? check_list_parse_required : check_list_parse;

	vector_for_each (given, &invocation->options) {
		struct error error;

		if (given->spec == spec && !parse(given->value, set, &error)) {
			cli_usage_error(invocation->command, "--%s: %s", spec->name, error.message);
			return false;
		}
	}
	return true;
}

static bool read_page_size(const struct invocation *invocation, struct audit_options *options)
{
	if (!invocation_number(invocation, &option_page_size, SMALLEST_PAGE, LARGEST_PAGE,
			       &options->page_size))
		return false;
	if (options->page_size & (options->page_size - 1)) {
		cli_usage_error(invocation->command, "--page-size takes a power of two, such as 16384");
		return false;
	}
	/* A demand must not be lost because --checks leaves out its check. */
	return !options->page_size || !options->selected ||
	       check_list_parse("page-size", &options->selected, &(struct error){0});
}

bool check_options_read(const struct invocation *invocation, struct audit_options *options)
{
	options->auth_traps_on_failure = invocation_has(invocation, &option_auth_traps);
	options->no_shortcuts = invocation_has(invocation, &option_no_shortcuts);
	return check_options_read_list(invocation, &option_checks, &options->selected) &&
	       check_options_read_list(invocation, &option_require, &options->required) &&
	       read_page_size(invocation, options) &&
	       invocation_number(invocation, &option_guard_size, 1, UINT32_MAX, &options->guard_size);
}
