#include "report/gpu/names.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/terminal.h"

const char *kernel_names_shown(struct kernel_names *names, uint32_t index)
{
	while (names->shown.count <= index)
		vector_push(&names->shown, NULL);
	if (!names->shown.items[index]) {
		AUTO_FREE char *demangled = demangle(names->table->names.items[index]);

		names->shown.items[index] = text_escape(demangled);
	}
	return names->shown.items[index];
}

void kernel_names_deinit(struct kernel_names *names)
{
	vector_for_each (name, &names->shown)
		memory_free(*name);
	vector_deinit(&names->shown);
}
