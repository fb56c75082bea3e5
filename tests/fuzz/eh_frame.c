/* A whole ELF file, through elfvet_sframe_open_elf(): lookups and steps in its code. */
#include "sframe/table.h"
#include "target.h"

enum {
	MOST_LOOKUPS = 100,
};

static bool read_anything(void *context __attribute__((unused)), uint64_t address, uint64_t *value)
{
	*value = address + 8;
	return address % 5 != 0;
}

static void probe(const struct elfvet_sframe *table, uint64_t pc)
{
	struct elfvet_sframe_registers registers = {.known = pc % 2 ? UINT64_MAX : 0};
	struct elfvet_sframe_row row;

	elfvet_sframe_find(table, pc, &row);
	elfvet_sframe_step(table, &(struct elfvet_sframe_frame){.pc = pc, .lr = 4}, read_anything, NULL);
	elfvet_sframe_step_registers(table, &(struct elfvet_sframe_frame){.pc = pc}, &registers,
				     read_anything, NULL);
}

/* The entry point is the input's say in where to look. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elfvet_sframe *table;

	if (elfvet_sframe_open_elf(data, size, 0, &table))
		return 0;

	uint64_t entry = load_unsigned(data + offsetof(Elf64_Ehdr, e_entry), 8, table->abi->big_endian);

	sframe_eh_frame_detach(&table->eh_frame); /* as for a module that could be unloaded */
	for (uint64_t i = 0; i < MOST_LOOKUPS; i++)
		probe(table, entry + i);
	elfvet_sframe_close(table);
	return 0;
}
