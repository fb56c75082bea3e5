#include "cfi/encode/handlers.h"

#include "base/sorted.h"

enum {
	/* Steps along one chain, or through one exception specification. It also ends cycles. */
	MAX_STEPS = 1024
};

/* One record of an action chain. */
struct action {
	int64_t filter; /* above 0 a type's number, below 0 a specification, 0 a cleanup */
	uint64_t end;   /* its address */
	uint64_t next;  /* the next one's, or 0 */
};

/* The reader has failed if `address` is not in the LSDA's bytes. */
static struct cfi_reader reader_at(const struct cfi_handlers *handlers, uint64_t address)
{
	struct cfi_reader reader = handlers->lsda.reader;

	cursor_seek(&reader.cursor, address - reader.address);
	return reader;
}

static uint64_t first_action(const struct cfi_handlers *handlers, const struct cfi_call_site *site)
{
	return site->action ? handlers->lsda.action_table + site->action - 1 : 0;
}

static bool read_action(const struct cfi_handlers *handlers, uint64_t address, struct action *action)
{
	struct cfi_reader reader = reader_at(handlers, address);

	action->filter = cursor_sleb128(&reader.cursor);

	uint64_t link = cfi_reader_address(&reader);
	int64_t distance = cursor_sleb128(&reader.cursor);

	action->end = cfi_reader_address(&reader);
	action->next = distance ? link + distance : 0;
	return !reader.cursor.failed && address >= handlers->lsda.action_table;
}

static struct cfi_reader specification_reader(const struct cfi_handlers *handlers, int64_t filter)
{
	return reader_at(handlers, handlers->lsda.type_base + ~(uint64_t)filter);
}

static size_t type_size(const struct cfi_handlers *handlers)
{
	return cfi_encoding_size(handlers->lsda.type_encoding, handlers->lsda.reader.pointer_size);
}

static uint64_t read_type(const struct cfi_handlers *handlers, uint64_t number)
{
	struct cfi_reader reader =
		reader_at(handlers, handlers->lsda.type_base - number * type_size(handlers));

	return cfi_read_pointer(&reader, handlers->lsda.type_encoding);
}

static bool measure_specification(struct cfi_handlers *handlers, int64_t filter)
{
	struct cfi_reader reader = specification_reader(handlers, filter);

	for (unsigned step = 0; step < MAX_STEPS; step++) {
		uint64_t number = cursor_uleb128(&reader.cursor);
		uint64_t end = cfi_reader_address(&reader);

		handlers->type_count = MAX(handlers->type_count, number);
		handlers->specification_bytes =
			MAX(handlers->specification_bytes, end - handlers->lsda.type_base);
		if (number == 0)
			return !reader.cursor.failed;
	}
	return false;
}

static bool measure_chain(struct cfi_handlers *handlers, uint64_t address)
{
	struct action action;

	for (unsigned step = 0; address; step++, address = action.next) {
		if (step == MAX_STEPS || !read_action(handlers, address, &action) ||
		    (action.filter && !handlers->lsda.type_base))
			return false;
		handlers->action_bytes =
			MAX(handlers->action_bytes, action.end - handlers->lsda.action_table);
		if (action.filter > 0)
			handlers->type_count = MAX(handlers->type_count, (uint64_t)action.filter);
		if (action.filter < 0 && !measure_specification(handlers, action.filter))
			return false;
	}
	return true;
}

static bool types_fit(const struct cfi_handlers *handlers)
{
	const struct cfi_lsda *lsda = &handlers->lsda;

	return !lsda->type_base ||
	       (type_size(handlers) && lsda->type_base >= lsda->action_table &&
		!reader_at(handlers, lsda->type_base).cursor.failed &&
		handlers->type_count <= (lsda->type_base - lsda->action_table) / type_size(handlers));
}

static bool has_plain_encodings(const struct cfi_lsda *lsda, bool is_fixed)
{
	uint8_t pads = lsda->landing_pad_base_encoding;

	return cfi_encoding_is_valid(lsda->type_encoding) &&
	       cfi_encoding_is_settled(lsda->type_encoding, is_fixed) &&
	       cfi_encoding_is_settled(pads, is_fixed) &&
	       (pads == DW_EH_PE_omit || !(pads & DW_EH_PE_indirect)) &&
	       !(lsda->call_site_encoding & ~CFI_FORMAT_MASK);
}

bool cfi_handlers_load(struct cfi_handlers *handlers, const struct cfi_lsda *lsda, unsigned insn_alignment,
		       bool is_fixed)
{
	struct cfi_call_site site;
	uint64_t previous_end = lsda->function_start;

	handlers->lsda = *lsda;
	handlers->sites.count = 0;
	handlers->action_bytes = handlers->type_count = handlers->specification_bytes = 0;
	if (!has_plain_encodings(lsda, is_fixed))
		return false;
	while (cfi_lsda_next(&handlers->lsda, &site)) {
		if (site.start < previous_end || site.end < site.start ||
		    (site.start | site.end) % insn_alignment ||
		    !measure_chain(handlers, first_action(handlers, &site)))
			return false;
		vector_push(&handlers->sites, site);
		previous_end = site.end;
	}
	return !handlers->lsda.damaged && types_fit(handlers);
}

bool cfi_personality_is_known(const char *name)
{
	static const char *const known[] = {
		"__gxx_personality_v0",  "__gcc_personality_v0", "rust_eh_personality",
		"__gnat_personality_v0", "__gdc_personality_v0", "__gnu_objc_personality_v0",
	};

	for (size_t i = 0; name && i < ARRAY_LENGTH(known); i++)
		if (strstr(name, known[i]))
			return true;
	return !name;
}

void cfi_handlers_deinit(struct cfi_handlers *handlers)
{
	vector_deinit(&handlers->sites);
}

const struct cfi_call_site *cfi_handlers_site_at(const struct cfi_handlers *handlers, uint64_t address)
{
	const struct cfi_call_site *site = sorted_floor(SORTED(&handlers->sites), address);

	return site && address < site->end ? site : NULL;
}

static bool same_type(const struct cfi_handlers *left, const struct cfi_handlers *right, uint64_t number)
{
	return !((left->lsda.type_encoding ^ right->lsda.type_encoding) & DW_EH_PE_indirect) &&
	       read_type(left, number) == read_type(right, number);
}

static bool same_specification(const struct cfi_handlers *left, const struct cfi_handlers *right,
			       int64_t filter)
{
	struct cfi_reader left_reader = specification_reader(left, filter);
	struct cfi_reader right_reader = specification_reader(right, filter);

	for (;;) {
		uint64_t number = cursor_uleb128(&left_reader.cursor);

		if (number != cursor_uleb128(&right_reader.cursor))
			return false;
		if (number == 0)
			return true;
		if (!same_type(left, right, number))
			return false;
	}
}

/* Loading has shown that both chains can be read, and end. */
bool cfi_handlers_act_alike(const struct cfi_handlers *left, const struct cfi_call_site *left_site,
			    const struct cfi_handlers *right, const struct cfi_call_site *right_site)
{
	struct action left_action = {.next = first_action(left, left_site)};
	struct action right_action = {.next = first_action(right, right_site)};

	while (left_action.next && right_action.next) {
		read_action(left, left_action.next, &left_action);
		read_action(right, right_action.next, &right_action);

		int64_t filter = left_action.filter;

		if (filter != right_action.filter || (filter > 0 && !same_type(left, right, filter)) ||
		    (filter < 0 && !same_specification(left, right, filter)))
			return false;
	}
	return !left_action.next && !right_action.next && left_site->landing_pad == right_site->landing_pad;
}

static void copy_bytes(const struct cfi_handlers *handlers, struct buffer *buffer, uint64_t address,
		       size_t size)
{
	struct cfi_reader reader = reader_at(handlers, address);
	struct span bytes = cursor_bytes(&reader.cursor, size);

	buffer_append(buffer, bytes.data, bytes.size);
}

/* What lies between the header and the types: the call sites, and the actions as they were. */
static void write_middle(const struct cfi_handlers *handlers, struct buffer *middle, uint64_t start,
			 const struct cfi_call_site *sites, size_t site_count)
{
	struct buffer table = {0};

	for (const struct cfi_call_site *site = sites; site < sites + site_count; site++) {
		buffer_sleb128(&table, (int64_t)(site->start - start));
		buffer_sleb128(&table, (int64_t)(site->end - site->start));
		buffer_sleb128(&table, site->landing_pad ? (int64_t)(site->landing_pad - start) : 0);
		buffer_uleb128(&table, site->action);
	}
	buffer_integer(middle, 1, DW_EH_PE_sleb128);
	buffer_uleb128(middle, table.bytes.count);
	buffer_append(middle, table.bytes.items, table.bytes.count);
	copy_bytes(handlers, middle, handlers->lsda.action_table, handlers->action_bytes);
	buffer_deinit(&table);
}

void cfi_handlers_write(const struct cfi_handlers *handlers, struct cfi_writer *writer, uint64_t start,
			const struct cfi_call_site *sites, size_t site_count)
{
	const struct cfi_lsda *lsda = &handlers->lsda;
	struct buffer *buffer = &writer->buffer;
	struct buffer middle = {0};

	write_middle(handlers, &middle, start, sites, site_count);
	/* Pads count from `start`, with a sign. The runtime of Rust 1.63 misreads any other base by four
	 * bytes. */
	buffer_integer(buffer, 1, DW_EH_PE_omit);
	buffer_integer(buffer, 1, cfi_written_encoding(lsda->type_encoding));
	if (lsda->type_base)
		buffer_uleb128(buffer, middle.bytes.count + handlers->type_count * CFI_WRITTEN_SIZE);
	buffer_append(buffer, middle.bytes.items, middle.bytes.count);
	for (uint64_t number = handlers->type_count; number > 0; number--)
		cfi_write_pointer(writer, read_type(handlers, number));
	copy_bytes(handlers, buffer, lsda->type_base, handlers->specification_bytes);
	buffer_deinit(&middle);
}
