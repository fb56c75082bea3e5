#include "rewrite/edit/refusals.h"

#include "elf/append/append.h"
#include "elf/note.h"
#include "rewrite/study/binary.h"

static const char CHECKSUM[] = "it checks its own code against a checksum (FIPS)";
static const char MAPS_ADDRESSES[] = "its runtime keeps tables of code addresses";
static const char PATCHES_ITSELF[] = "it patches its own code at run time";

struct marker {
	const char *name;
	const char *cause;
};

static const struct marker section_markers[] = {
	{LAYOUT_CODE_SECTION, "it has been optimized already; start from the original"},
	{COUNTING_CODE_SECTION, "it is a counting build; start from the original"},
	{".note.fdo.integrity", CHECKSUM},
	{".gopclntab", MAPS_ADDRESSES},
	{".go.buildinfo", MAPS_ADDRESSES},
	{".llvm_stackmaps", MAPS_ADDRESSES},
	{".llvm_faultmaps", MAPS_ADDRESSES},
	{".svm_heap", MAPS_ADDRESSES},
	{"__managedcode", MAPS_ADDRESSES},
	{"__ex_table", MAPS_ADDRESSES},
	{"xray_instr_map", PATCHES_ITSELF},
	{"__jump_table", PATCHES_ITSELF},
	{".altinstructions", PATCHES_ITSELF},
};

static const struct marker symbol_markers[] = {
	{"BORINGSSL_bcm_text_start", CHECKSUM},
	{"BORINGSSL_integrity_test", CHECKSUM},
	{"FIPS_text_start", CHECKSUM},
	{"caml_frametable", MAPS_ADDRESSES},
	{"caml_start_program", MAPS_ADDRESSES},
	{"mono_aot_file_info", MAPS_ADDRESSES},
	{"__morestack", "its split stacks return past their calls"},
};

/* What stripping leaves of the same runtimes. */
static const struct marker text_markers[] = {
	{"FIPS integrity test", CHECKSUM},
	{"OpenSSL FIPS Provider", CHECKSUM},
	{"OCAMLRUNPARAM", MAPS_ADDRESSES},
};

static bool refuse(struct error *error, const struct marker *marker)
{
	return error_set(error, "cannot be rewritten: %s (it holds '%s')", marker->cause, marker->name);
}

static bool check_markers(const struct image *image, const struct symbols *symbols, struct error *error)
{
	struct note_reader reader = {.image = image};
	struct note note;

	for (size_t i = 0; i < ARRAY_LENGTH(section_markers); i++)
		if (image_find_section(image, section_markers[i].name))
			return refuse(error, &section_markers[i]);
	for (size_t i = 0; i < ARRAY_LENGTH(symbol_markers); i++)
		if (symbols_find(symbols, symbol_markers[i].name))
			return refuse(error, &symbol_markers[i]);
	for (size_t i = 0; i < ARRAY_LENGTH(text_markers); i++)
		vector_for_each (region, &image->regions)
			if (memmem(region->bytes.data, region->bytes.size, text_markers[i].name,
				   strlen(text_markers[i].name)))
				return refuse(error, &text_markers[i]);
	while (note_next(&reader, &note))
		if (note_has_owner(&note, "Go"))
			return error_set(error, "cannot be rewritten: %s (it is a Go program)",
					 MAPS_ADDRESSES);
	return true;
}

static bool has_text_relocations(const struct image *image)
{
	vector_for_each (entry, &image->dynamic)
		if (entry->d_tag == DT_TEXTREL)
			return true;
	return image_dynamic_value(image, DT_FLAGS) & DF_TEXTREL;
}

static bool has_writable_code(const struct image *image)
{
	vector_for_each (region, &image->regions)
		if (region->executable && region->writable)
			return true;
	return false;
}

/* It takes its own extent from linker symbols, and so would not know the new segments as its own. */
static bool is_dynamic_loader(const struct image *image, const struct symbols *symbols)
{
	const struct symbol *glibc = symbols_find(symbols, "_rtld_global");
	const struct symbol *musl = symbols_find(symbols, "__dls3");

	return image->header.e_type == ET_DYN && ((glibc && glibc->exported) || (musl && musl->exported));
}

bool rewrite_check_file(const struct image *image, const struct symbols *symbols, struct error *error)
{
	if (!check_markers(image, symbols, error))
		return false;
	if (has_text_relocations(image))
		return error_set(error, "cannot be rewritten: it has text relocations");
	if (has_writable_code(image))
		return error_set(error, "cannot be rewritten: its code is writable");
	if (is_dynamic_loader(image, symbols))
		return error_set(error, "cannot be rewritten: it is a dynamic loader");
	/* Self-extracting programs find such a payload from the end of their file. */
	if (image->sections.count && append_payload_size(image))
		return error_set(
			error, "cannot be rewritten: data is appended to it, which would no longer be last");
	return true;
}
