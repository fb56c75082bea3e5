/* The ELF files that the traced program runs. Their tables are read by libdw, and not by elfvet. */
#pragma once

#include <elfutils/libdw.h>
#include <stdint.h>
#include <sys/types.h>

struct module {
	struct module *next;
	char *path;
	unsigned number;
	Elf *elf;
	Dwarf_CFI *eh_frame; /* NULL if it has none */
};

/* A link-time address. Code that no file holds, such as the vDSO, has no module. */
struct location {
	const struct module *module;
	uint64_t address;
};

/* What `process` has mapped at this address. A module must stay mapped once it has run. */
struct location modules_locate(pid_t process, uint64_t address);
/* The list of all that were located. */
const struct module *modules_first(void);
