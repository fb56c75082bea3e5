/*
 * Linkers keep the crates together, so Rust lies where its landmarks are dense: code that can panic,
 * and the methods of vtables.
 */
#include "causes/rust_code.h"

#include "causes/mentions.h"

enum {
	WIDEST_GAP = 96 << 10,   /* between two landmarks of one stretch of Rust */
	WIDEST_EDGE = 256 << 10, /* how far from a stretch a function is asked whether it belongs */
	SAMPLE_SIZE = 1024,      /* bytes of code that are read at one place */
	SAMPLE_DISTANCE = 16 * SAMPLE_SIZE,
	FEWEST_LANDMARKS = 8, /* a table in C may look like a vtable by chance */
	LARGEST_ALIGNMENT = 128,
	LARGEST_SIZE = 1 << 20,

	DATA_PER_CODE = 8, /* a search through more data than this would cost as much as the audit */
};

typedef VECTOR(uint64_t) landmark_list;

/* The messages of its panics name the files of the standard library, whatever is stripped. */
static bool mentions_rust_library(const struct image *image, uint64_t code_size)
{
	static const char path[] = "library/core/src/";
	const struct section *section = image_find_section(image, ".rodata");
	struct span bytes = section ? section->bytes : image->bytes;

	return bytes.size &&
	       memmem(bytes.data, MIN(bytes.size, DATA_PER_CODE * code_size), path, strlen(path));
}

/*
 * Whether `slot` holds the first method of a vtable. If so, gives its drop_in_place too.
 *
 *     .quad drop_in_place or 0, size, alignment, method, ...
 */
static bool is_in_vtable(const struct object *object, uint64_t slot, uint64_t *drop)
{
	uint64_t word = object->pointer_size;
	uint64_t alignment;
	uint64_t size;

	if (!object_read(object, slot - word, word, &alignment) || alignment == 0 ||
	    alignment > LARGEST_ALIGNMENT || (alignment & (alignment - 1)))
		return false;
	if (!object_read(object, slot - 2 * word, word, &size) || size > LARGEST_SIZE || size % alignment)
		return false;
	/* A slot that the loader fills in reads as zero, so a table of numbered functions would pass. */
	if (object_slot(object, slot - 2 * word).kind != SLOT_NONE)
		return false;
	if (!object_read_pointer(object, slot - 3 * word, drop) &&
	    !object_read(object, slot - 3 * word, word, drop))
		return false;
	return *drop == 0 || code_at(&object->code, *drop).size;
}

static void add_methods(landmark_list *landmarks, const struct object *object)
{
	uint64_t drop;

	vector_for_each (stored, &object->stored) {
		if (!is_in_vtable(object, stored->slot, &drop))
			continue;
		vector_push(landmarks, stored->target);
		if (drop)
			vector_push(landmarks, drop);
	}
}

/* A sample starts at the first function after its place, since instructions may differ in length. */
static void add_panics(landmark_list *panics, const struct audit *audit)
{
	uint64_t next = 0;

	vector_for_each (function, &audit->exploration.functions) {
		if (*function < next)
			continue;
		if (mentions_rust_source(audit->image, &audit->object,
					 (struct address_range){*function, *function + SAMPLE_SIZE}))
			vector_push(panics, *function);
		next = *function + SAMPLE_DISTANCE;
	}
}

/* C has tables that look like vtables, such as OpenSSL's ciphers. So if Rust panics at all, it must do so
 * there. */
static bool is_confirmed(const landmark_list *panics, uint64_t first, uint64_t last)
{
	const uint64_t *panic = sorted_floor(SORTED(panics), last);

	return !panics->count || (panic && *panic >= first);
}

static void join_landmarks(struct rust_code *rust, const uint64_t *landmarks, size_t count,
			   const landmark_list *panics)
{
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		size_t distinct = 1;

		for (; last + 1 < count && landmarks[last + 1] - landmarks[last] <= WIDEST_GAP; last++)
			distinct += landmarks[last + 1] != landmarks[last];
		if (distinct < FEWEST_LANDMARKS || !is_confirmed(panics, landmarks[first], landmarks[last]))
			continue;
		vector_push(&rust->ranges, (struct address_range){landmarks[first], landmarks[last] + 1});
		rust->size += landmarks[last] - landmarks[first];
	}
}

void rust_code_init(struct rust_code *rust, const struct audit *audit, bool is_stamped)
{
	const struct code_area *text = audit->object.code.largest;
	landmark_list landmarks = {0};
	landmark_list panics = {0};

	*rust = (struct rust_code){.audit = audit};
	if (!text || (!is_stamped && !mentions_rust_library(audit->image, text->bytes.size)))
		return;
	add_methods(&landmarks, &audit->object);
	add_panics(&panics, audit);
	vector_for_each (panic, &panics)
		vector_push(&landmarks, *panic);
	sorted_sort(SORTED(&landmarks));
	join_landmarks(rust, landmarks.items, landmarks.count, &panics);
	vector_deinit(&landmarks);
	vector_deinit(&panics);
}

void rust_code_deinit(struct rust_code *rust)
{
	vector_deinit(&rust->ranges);
}

static bool is_within(const struct rust_code *rust, uint64_t address, uint64_t margin)
{
	const struct address_range *range = sorted_floor(SORTED(&rust->ranges), address + margin);

	return range && address < range->end + margin;
}

/* Cold functions, and the first and last crates, may lie outside the landmarks. They call into the rest. */
bool rust_code_has(const struct rust_code *rust, struct address_range function)
{
	const struct object *object = &rust->audit->object;
	uint64_t end = MIN(function.end, function.start + SAMPLE_SIZE);

	if (is_within(rust, function.start, 0))
		return true;
	if (!is_within(rust, function.start, WIDEST_EDGE))
		return false;
	for (uint64_t at = function.start; at < end;) {
		struct insn_outline insn = code_outline(&object->code, at);

		if ((insn.flow == FLOW_CALL || insn.flow == FLOW_JUMP) && is_within(rust, insn.target, 0))
			return true;
		at += MAX(insn.length, 1);
	}
	return false;
}
