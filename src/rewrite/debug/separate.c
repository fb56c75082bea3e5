#include "rewrite/debug/separate.h"

#include <zlib.h>

#define SHARED_LINK_SECTION ".gnu_debugaltlink"

/* A table that the rewrite replaced is NAME.old in the program. */
static void follow_renaming(struct section_table *debug, const struct image *program)
{
	vector_for_each (section, &debug->sections) {
		if (!(section->header.sh_flags & SHF_ALLOC))
			continue;

		const char *name = arena_format(&debug->arena, "%s.old", section->name);

		if (image_find_section(program, name) && !section_table_find(debug, name))
			section->name = name;
	}
}

void dw_mirror_sections(struct section_table *debug, const struct image *program)
{
	follow_renaming(debug, program);
	vector_for_each (section, &program->sections) {
		if (!(section->header.sh_flags & SHF_ALLOC) || section_table_find(debug, section->name))
			continue;
		section_table_claim(debug, section->name)->header = (GElf_Shdr){
			.sh_type = SHT_NOBITS,
			.sh_flags = section->header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR),
			.sh_addr = section->header.sh_addr,
			.sh_size = section->header.sh_size,
			.sh_addralign = section->header.sh_addralign,
		};
	}
}

void dw_embed_sections(struct section_table *program, const struct section_table *debug)
{
	vector_for_each (section, &debug->sections) {
		bool is_dwarf = string_starts_with(section->name, ".debug_") ||
				string_starts_with(section->name, ".zdebug_") ||
				strcmp(section->name, SHARED_LINK_SECTION) == 0;

		if (!is_dwarf || !section->bytes.size || section_table_find(program, section->name))
			continue;

		struct table_section *added = section_table_claim(program, section->name);

		added->header.sh_flags = section->header.sh_flags & SHF_COMPRESSED;
		added->header.sh_addralign = section->header.sh_addralign;
		added->bytes = section->bytes;
	}
}

/* The section holds a path, and then that file's build ID. */
void dw_set_shared_link(struct section_table *debug, const char *path)
{
	struct table_section *section = section_table_find(debug, SHARED_LINK_SECTION);
	struct cursor old = cursor_over(section->bytes, false);
	struct buffer link = {0};

	cursor_string(&old);

	struct span build_id = cursor_bytes(&old, cursor_remaining(&old));

	buffer_append(&link, path, strlen(path) + 1);
	buffer_append(&link, build_id.data, build_id.size);
	section_table_adopt(debug, section, &link);
}

void dw_set_debug_link(struct section_table *program, const char *name, struct span file)
{
	struct buffer link = {0};

	buffer_append(&link, name, strlen(name) + 1);
	buffer_align(&link, sizeof(uint32_t));
	buffer_integer(&link, sizeof(uint32_t), crc32_z(0, file.data, file.size));
	section_table_adopt(program, section_table_claim(program, ".gnu_debuglink"), &link);
}
