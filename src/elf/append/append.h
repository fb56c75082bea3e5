/*
 * Makes a copy of a 64-bit executable or shared object with more sections, loaded or not. Loaded
 * ones go above everything that the file had, so no code or data changes its address.
 *
 *     append_begin(&copy, image, error);
 *     address = append_next_address(&copy, SHF_ALLOC, 8);     ... make the bytes for it ...
 *     index = append_section(&copy, &(struct new_section){...});
 *     append_describe(&copy, PT_GNU_SFRAME, index);
 *     append_finish(&copy, error);                            ... write buffer_span(&copy.file) ...
 *     append_deinit(&copy);
 *
 * Existing sections keep their indices. A file without section headers gets none.
 */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"

/* How append_finish() made room for more program headers: the first of these that the file allows. */
enum header_placement {
	/*
	 * The table grew where it was. Sections for which append_can_move() holds gave way, and the
	 * program headers, dynamic tags and symbols that point at them followed.
	 */
	HEADERS_IN_PLACE,
	/*
	 * The first segment of a fixed-address program grew downwards, and all file offsets grew. In the
	 * old ELF header, which stays loaded, e_phoff and e_phnum lead to the new table.
	 */
	HEADERS_BELOW,
	/* The table has a segment of its own at the end. GNU strip may break such a program. */
	HEADERS_AT_END,
};

struct new_section {
	const char *name;
	uint32_t type;
	uint64_t flags;     /* with SHF_ALLOC it is loaded; SHF_EXECINSTR and SHF_WRITE say how */
	uint64_t alignment; /* a power of two up to 4096 */
	uint32_t link;
	uint32_t info;
	uint64_t entry_size;
	struct span bytes; /* copied */
};

struct copied_section {
	const char *name;
	GElf_Shdr header;
	struct span unplaced; /* the bytes of a new unloaded section, until append_finish() */
};

struct appender {
	const struct image *image;
	struct buffer file;
	enum header_placement placement;

	/* The rest is private to this folder. */
	VECTOR(GElf_Phdr) segments;
	VECTOR(struct copied_section) sections;
	GElf_Ehdr header;
	size_t names_index;
	size_t last_load;   /* index in `segments` */
	bool last_load_new; /* whether that segment may grow */
	uint64_t page_size;
	uint64_t memory_end;
	struct arena arena;
};

/* The image must outlive the appender. Call append_deinit() whatever the result. */
bool append_begin(struct appender *copy, const struct image *image, struct error *error);
void append_deinit(struct appender *copy);

/* The address that the next loaded section will get, if it has these flags and this alignment. */
uint64_t append_next_address(const struct appender *copy, uint64_t flags, uint64_t alignment);

/*
 * Adds a section and gives its index. Consecutive loaded sections with the same permissions share a
 * segment. An unloaded section replaces the one of its name and takes its index. A loaded section of
 * the same name stays where it is, since code may point into it, and is renamed NAME.old.
 */
size_t append_section(struct appender *copy, const struct new_section *section);

/* Points the program header of this type at a loaded section; adds the header if there is none. */
void append_describe(struct appender *copy, uint32_t segment_type, size_t section_index);

/* The same for a type of which there can be many: it replaces `old`, or adds a header if that is NULL. */
void append_describe_instead(struct appender *copy, uint32_t segment_type, size_t section_index,
			     const struct segment *old);

/* Sets the PF_* flags of PT_GNU_STACK; adds the header if there is none. */
void append_set_stack_flags(struct appender *copy, uint32_t flags);

/*
 * The copy's `size` bytes at an old or new address, to be changed; NULL if the file has none there.
 * The pointer holds until the next call that adds a section.
 */
uint8_t *append_bytes_at(struct appender *copy, uint64_t address, size_t size);

/* Writes the headers, once. `file` is then complete. */
bool append_finish(struct appender *copy, struct error *error);

/*
 * Each time that HEADERS_BELOW was used, an ELF header stayed behind in the first segment. Gives the address
 * of the next one that leads to the program headers, the file's own included; 0 at the end. Start from 0.
 */
uint64_t append_next_elf_header(const struct image *image, uint64_t after);

/* Whether only headers refer to this section: the interpreter's name, plain notes, the loader's tables. */
bool append_can_move(const struct image *image, const struct section *section);

/*
 * The size of what follows the last part that ELF describes, unless it is all zeros: a signature, or a
 * self-extracting archive. It is copied, but no longer ends the file, where its reader may look for it.
 */
uint64_t append_payload_size(const struct image *image);
