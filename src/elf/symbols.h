/* The defined symbols of an image, by address. Immutable once loaded; names point into the file. */
#pragma once

#include "base/sorted.h"
#include "elf/image.h"
#include "elf/object.h"

struct symbol {
	uint64_t address;
	uint64_t size;
	const char *name;
	uint8_t type;    /* STT_* */
	uint8_t binding; /* STB_* */
	bool hidden;     /* only its own module can name it */
	bool exported;   /* other modules can take its address */
};

struct symbols {
	VECTOR(struct symbol) by_address; /* without section, file and thread-local symbols */
	struct sorted_index index;
};

/* Merges .symtab and the dynamic symbols; the latter need no section headers. */
void symbols_load(struct symbols *symbols, const struct image *image);
void symbols_deinit(struct symbols *symbols);

/* $x, $d and the like, which only mark where code and data begin. */
bool symbol_is_mapping(const struct symbol *symbol);

static inline bool symbol_is_function(const struct symbol *symbol)
{
	return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

/* The best name for the code that starts exactly at `address`, or NULL. */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);
/* The function symbol whose size covers `address`, or NULL. */
const struct symbol *symbols_covering(const struct symbols *symbols, uint64_t address);
/* The first symbol of this name, or NULL. Takes linear time. */
const struct symbol *symbols_find(const struct symbols *symbols, const char *name);

/* The dynamic symbol table by index, undefined entries included. */
struct symbol_entries symbols_dynamic_entries(const struct image *image);

/* The `size` bytes of a table at `address`, decoded by libelf; NULL if they are not in the file. */
Elf_Data *symbols_table_data(const struct image *image, uint64_t address, uint64_t size, Elf_Type type);
