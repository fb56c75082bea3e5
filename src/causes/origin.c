#include "causes/origin.h"

static bool is_mostly_described(const struct object *object)
{
	uint64_t described = 0;

	vector_for_each (fde, &object->unwind.fdes)
		described += fde->end - fde->start;
	return object->code.largest && described > object->code.largest->bytes.size / 2;
}

void origins_init(struct origins *origins, const struct audit *audit, const struct debug_reader *debug,
		  bool for_functions, struct arena *arena)
{
	*origins = (struct origins){
		.audit = audit,
		.debug = debug,
		.arena = arena,
		.is_mostly_described = for_functions && is_mostly_described(&audit->object),
		.toolchains = toolchains_find(audit->image, arena),
	};
	if (for_functions || image_is_relocatable(audit->image))
		source_map_init(&origins->sources, audit->image);
	rust_code_init(&origins->rust, audit, origins->toolchains.rustc != NULL);
}

void origins_deinit(struct origins *origins)
{
	source_map_deinit(&origins->sources);
	rust_code_deinit(&origins->rust);
}

static struct origin make_origin(const struct origins *origins, enum language language, enum clue clue,
				 const char *source)
{
	const struct toolchains *toolchains = &origins->toolchains;

	switch (language) {
	case LANGUAGE_GO:
		return (struct origin){language, clue, toolchains->go ? toolchains->go : "Go", NULL};
	case LANGUAGE_RUST:
		return (struct origin){language, clue, toolchains->rustc ? toolchains->rustc : "rustc", NULL};
	case LANGUAGE_UNKNOWN:
	case LANGUAGE_ASSEMBLY:
		return (struct origin){language, clue, NULL, source};
	default:
		return (struct origin){language, clue, toolchains->compiler, source};
	}
}

static struct origin origin_of_unit(struct origins *origins, const struct debug_unit *unit,
				    enum language by_name)
{
	const char *source = source_is_made_up(unit->source) ? NULL : unit->source;
	enum language language = source ? language_of_source(source) : by_name;

	if (unit->producer != origins->last_producer) {
		origins->last_producer = unit->producer;
		origins->last_toolchain =
			unit->producer ? toolchain_of_stamp(unit->producer, origins->arena) : NULL;
	}

	const char *toolchain = origins->last_toolchain;

	if (toolchain && string_starts_with(toolchain, "rustc"))
		language = LANGUAGE_RUST;
	else if (toolchain && string_starts_with(toolchain, "GNU as"))
		language = LANGUAGE_ASSEMBLY;

	struct origin origin = make_origin(origins, language, CLUE_DEBUG_DATA, source);

	origin.toolchain = toolchain;
	return origin;
}

static bool is_start_file(const char *source)
{
	static const char *const names[] = {"crt1.o", "Scrt1.o",    "rcrt1.o",
					    "crti.o", "crtstuff.c", "crtbegin.c"};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (strcmp(source, names[i]) == 0)
			return true;
	return false;
}

struct origin origin_of_function(struct origins *origins, struct address_range function)
{
	uint64_t address = function.start;
	const struct object *object = &origins->audit->object;
	const struct start *start = object_start_at(object, address);

	if (start && start->is_go)
		return make_origin(origins, LANGUAGE_GO, CLUE_GO_TABLE, NULL);
	if (address_range_has(object->stubs, address))
		return (struct origin){.clue = CLUE_STUBS};

	const struct debug_reader *debug = origins->debug;
	const char *name = object_name_at(object, address);
	struct debug_unit unit;

	if (!name && debug)
		name = debug->function_name(debug->data, address);

	enum language by_name = name ? language_of_symbol(name) : LANGUAGE_UNKNOWN;

	if (debug && debug->find_unit(debug->data, address, &unit))
		return origin_of_unit(origins, &unit, by_name);

	const char *source = source_map_find(&origins->sources, address);
	enum language by_source = source ? language_of_source(source) : LANGUAGE_UNKNOWN;

	if (source && is_start_file(source))
		return (struct origin){.clue = CLUE_START_FILE};
	if (source && by_name != LANGUAGE_RUST)
		return make_origin(origins, by_source ? by_source : by_name, CLUE_SYMBOL_TABLE, source);
	if (by_name)
		return make_origin(origins, by_name, CLUE_MANGLING, NULL);
	/* A compiler that writes unwind entries gives one to every function. */
	if (origins->is_mostly_described && !cfi_table_find(&object->unwind, address))
		return make_origin(origins, LANGUAGE_ASSEMBLY, CLUE_NO_UNWIND_ENTRY, NULL);
	/* Rust would have mangled a name. */
	if (!name && rust_code_has(&origins->rust, function))
		return make_origin(origins, LANGUAGE_RUST, CLUE_RUST_LANDMARKS, NULL);
	return (struct origin){0};
}

static bool is_mostly_go(const struct origins *origins)
{
	const struct object *object = &origins->audit->object;
	size_t count = 0;

	vector_for_each (start, &object->starts)
		count += start->is_go;
	return object->starts.count ? count * 2 > object->starts.count : origins->toolchains.go != NULL;
}

struct origin origin_of_file(const struct origins *origins)
{
	const struct code_area *text = origins->audit->object.code.largest;
	const char *source = origins->sources.only_source;

	if (source)
		return make_origin(origins, language_of_source(source), CLUE_SYMBOL_TABLE, source);
	if (is_mostly_go(origins))
		return make_origin(origins, LANGUAGE_GO, CLUE_STAMP, NULL);
	if (text && origins->rust.size * 2 > text->bytes.size)
		return make_origin(origins, LANGUAGE_RUST, CLUE_RUST_LANDMARKS, NULL);
	return (struct origin){0};
}
