#include "cli/optimize/skip.h"

const struct option_spec option_skip = {
	.name = "skip",
	.argument = "FUNCTION",
	.help = "leave this function alone (a symbol or an 0x address; repeatable)",
};

static bool names_code(const struct binary *binary, const char *name, bool needs_entry, uint64_t *address)
{
	char *end;

	*address = strtoull(name, &end, 16);
	if (!string_starts_with(name, "0x") || *end)
		return false;

	const struct region *region = image_region_at(binary->image, *address);

	return needs_entry ? cfi_table_find(&binary->table, *address) != NULL : region && region->executable;
}

bool skipped_functions_read(struct addresses *skipped, const struct invocation *invocation,
			    const struct binary *binary, const struct symbols *symbols, bool needs_entry)
{
	vector_for_each (option, &invocation->options) {
		size_t before = skipped->list.count;
		uint64_t address;

		if (option->spec != &option_skip)
			continue;
		if (names_code(binary, option->value, needs_entry, &address))
			vector_push(&skipped->list, address);
		vector_for_each (symbol, &symbols->by_address)
			if (strcmp(symbol->name, option->value) == 0)
				vector_push(&skipped->list, symbol->address);
		if (skipped->list.count == before) {
			cli_fail("%s: --skip: there is no function '%s'", invocation->operands[0],
				 option->value);
			return false;
		}
	}
	return true;
}
