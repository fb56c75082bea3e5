/*
 * What a file says about its code, in terms that no file format owns. Starts, sizes, names and unwind rows
 * are claims, which the code may contradict; bytes and pointers are what the loader will really use.
 * An object never changes after loading, so threads may share it.
 */
#pragma once

#include "cfi/lsda.h"
#include "flow/evidence.h"
#include "object/code.h"

/* Where the file says that code begins. */
struct start {
	uint64_t address;
	uint64_t end; /* 0 when nothing gives the size */
	const struct cfi_fde *fde;
	uint64_t copy_of; /* the start of the function that `optimize` has copied here, or 0 */
	const char *name; /* only from a runtime table; symbols have the others */
	evidence_set evidence;
	bool claims_part; /* by its name or first unwind row it runs in another's frame: a cold part, a veneer
			   */
	bool is_global;   /* code from other source files may call it */
	bool is_go;
	bool holds_detours; /* it is a part with the stubs that `repair` has added to several functions */
};

/* A place that the loader or another file reaches by an indirect branch. */
struct entrance {
	uint64_t address;
	enum entrance_kind {
		ENTRANCE_EXPORT,
		ENTRANCE_UNTYPED_EXPORT, /* assembly often leaves the type out, but so do markers such as
					    _etext */
		ENTRANCE_RESOLVER,
		ENTRANCE_ENTRY_POINT,
		ENTRANCE_INIT,
		ENTRANCE_FINI,
		ENTRANCE_LAZY_STUB, /* where a stub jumps until its symbol is bound */
		ENTRANCE_STAND_IN,  /* a stub whose address serves as that of another file's function */
	} kind;
};

/* A code address that stands in the file's data. */
struct stored_address {
	uint64_t target;
	uint64_t slot;
	bool relocated; /* else it is a word that merely looks like one, in a file with fixed addresses */
};

/* A nop that the Linux kernel may turn into a jump at run time, or the other way round: a static key. */
struct patched_jump {
	uint64_t site;
	uint64_t target;
};

struct object {
	const struct machine *machine;
	struct code code;
	struct cfi_table unwind;
	VECTOR(struct start) starts; /* by address */
	struct sorted_index start_index;
	VECTOR(struct entrance) entrances;
	VECTOR(struct stored_address) stored;      /* by target */
	VECTOR(struct address_range) data;         /* within the code, as symbols mark it; by address */
	VECTOR(struct patched_jump) patched_jumps; /* by site */
	/* From the start of each block that `optimize` has copied to just past the start of its last
	 * instruction. */
	VECTOR(struct address_range) copied;

	uint64_t entry_point;
	struct address_range stubs; /* the linker's, for calls to other files; empty if that is not known */
	struct address_range slots; /* the linker's table of addresses, or all that may be it */
	uint8_t pointer_size;
	bool is_marked[PROTECTION_COUNT];
	bool is_linked;
	bool is_kernel_module;
	bool is_relocated; /* the loader moves it, so the code takes no address as a plain number */
	bool needs_other_files;

	struct object_source *source;
};

/* The image must outlive the object. Damaged tables are used as far as they go. */
void object_load(struct object *object, const struct image *image, const struct machine *machine);
void object_deinit(struct object *object);

const struct start *object_start_at(const struct object *object, uint64_t address);

/* What the starts say about an address. */
struct extent {
	const struct start *start;    /* exactly there, or NULL */
	const struct start *covering; /* the one whose size covers it, or NULL */
	uint64_t limit;               /* the next start, the covering one's end or the area's end */
};

struct extent object_extent(const struct object *object, uint64_t address);
bool object_is_marked_data(const struct object *object, uint64_t address);

/* The name of what starts at `address`, or NULL. */
const char *object_name_at(const struct object *object, uint64_t address);
/* Whether other files can refer to what starts there, before or after linking. */
bool object_is_public(const struct object *object, uint64_t address);
/* Before linking, what another file defines has a made-up address. Gives its name, or NULL. */
const char *object_import_at(const struct object *object, uint64_t address);

/* A word that the loader fills in. */
struct slot {
	enum {
		SLOT_NONE,
		SLOT_POINTER,
		SLOT_STUB,     /* only the linker's code reads it */
		SLOT_RESOLVED, /* `target` is a function whose result goes in the slot */
		SLOT_COPY,     /* it is this file's copy of the named variable */
	} kind;
	uint64_t target;  /* 0 when another file defines it */
	const char *name; /* or NULL */
};

struct slot object_slot(const struct object *object, uint64_t address);
/* Whether the loader fills in every pointer from `first` to `last`. */
bool object_holds_only_slots(const struct object *object, uint64_t first, uint64_t last);

/* From `address` to the end of its section or segment; empty if the file holds nothing there. */
struct span object_bytes_at(const struct object *object, uint64_t address);
/* These read what memory holds after loading. False if that is not known from this file. */
bool object_read(const struct object *object, uint64_t address, size_t size, uint64_t *value);
bool object_read_pointer(const struct object *object, uint64_t address, uint64_t *target);
/* Whether the running program can change nothing from `first` to `last`. */
bool object_is_read_only(const struct object *object, uint64_t first, uint64_t last);
/* Whether the two are loaded apart: a rewriter's copy and its original, or a module's start-up code and the
 * rest. */
bool object_loads_apart(const struct object *object, uint64_t one, uint64_t other);

/* Visits, for each four bytes of data, the address that they would denote as an offset from there. */
void object_scan_offsets(const struct object *object, address_visitor *visit, void *context);

/* False if the FDE has no exception table, or with `lsda->damaged` if that cannot be read. */
bool object_open_handlers(const struct object *object, const struct cfi_fde *fde, struct cfi_lsda *lsda);
