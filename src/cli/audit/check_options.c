#include "cli/audit/check_options.h"

#include "api/check_list.h"

const struct option_spec option_checks = {
	.name = "checks", .argument = "LIST", .help = "run only these checks (default: all that apply)"};
const struct option_spec option_require = {
	.name = "require", .argument = "LIST", .help = "these protections must be present; list every gap"};
const struct option_spec option_auth_traps = {.name = "auth-traps-on-failure",
					      .help = "assume a CPU with FEAT_FPAC"};
const struct option_spec option_guard_size = {
	.name = "guard-size",
	.argument = "BYTES",
	.help = "the stack's guard (default: 65536 on AArch64, 4096 on x86-64)"};
const struct option_spec option_no_shortcuts = {
	.name = "no-shortcuts",
	.help = "take the long way everywhere, to test that the report stays the same",
	.leaves_results = true};

/* Lists add up when the option is repeated. */
static bool read_checks(const struct invocation *invocation, const struct option_spec *spec, check_set *set)
{
	vector_for_each (given, &invocation->options) {
		struct error error;

		if (given->spec == spec && !check_list_parse(given->value, set, &error)) {
			cli_usage_error(invocation->command, "--%s: %s", spec->name, error.message);
			return false;
		}
	}
	return true;
}

bool check_options_read(const struct invocation *invocation, struct audit_options *options)
{
	options->auth_traps_on_failure = invocation_has(invocation, &option_auth_traps);
	options->no_shortcuts = invocation_has(invocation, &option_no_shortcuts);
	return read_checks(invocation, &option_checks, &options->selected) &&
	       read_checks(invocation, &option_require, &options->required) &&
	       invocation_number(invocation, &option_guard_size, 1, UINT32_MAX, &options->guard_size);
}
