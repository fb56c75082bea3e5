#include "report/audit/listing.h"

#include "base/sorted.h"

enum {
	LINES_BEFORE = 3,

	/* Instructions that vary in length are found by decoding from the function's start, if it is this
	 * near. */
	LONGEST_APPROACH = 16 * 1024,
};

struct picker {
	const struct image *image;
	const struct machine *machine;
	uint64_t function_address;
	VECTOR(uint64_t) addresses;
};

/* Empty where the image has no bytes. */
static struct span instruction_at(const struct picker *picker, uint64_t address)
{
	struct span bytes = image_bytes_at(picker->image, address);

	if (bytes.size)
		bytes.size =
			MIN(bytes.size, picker->machine->outline(bytes.data, bytes.size, address).length);
	return bytes;
}

static void pick_before(struct picker *picker, uint64_t address)
{
	unsigned alignment = picker->machine->insn_alignment;
	uint64_t start = picker->function_address;
	uint64_t latest[LINES_BEFORE];
	size_t count = 0;

	if (alignment > 1 && address - start > (uint64_t)LINES_BEFORE * alignment)
		start = address - (uint64_t)LINES_BEFORE * alignment;
	if (address - start > LONGEST_APPROACH)
		return;
	for (size_t length; start < address && (length = instruction_at(picker, start).size); start += length)
		latest[count++ % LINES_BEFORE] = start;
	for (size_t i = 0; start == address && i < MIN(count, LINES_BEFORE); i++)
		vector_push(&picker->addresses, latest[i]);
}

static void pick_around(struct picker *picker, uint64_t address)
{
	struct span bytes = instruction_at(picker, address);

	pick_before(picker, address);
	vector_push(&picker->addresses, address);
	/* What follows a return or a jump may not even be code. */
	if (bytes.size && picker->machine->outline(bytes.data, bytes.size, address).flow == FLOW_NEXT)
		vector_push(&picker->addresses, address + bytes.size);
}

struct listing listing_pick(struct arena *arena, const struct image *image, const struct machine *machine,
			    const struct finding *finding)
{
	struct picker picker = {
		.image = image, .machine = machine, .function_address = finding->function_address};
	struct listing listing = {.machine = machine};

	pick_around(&picker, finding->address);
	/* A witness may name data, such as the table that holds a function's address. */
	for (size_t i = 0; i < finding->witness_count; i++) {
		const struct region *region = image_region_at(image, finding->witnesses[i].address);

		if (region && region->executable)
			pick_around(&picker, finding->witnesses[i].address);
	}
	sorted_sort(SORTED(&picker.addresses));
	listing.lines = arena_new(arena, struct code_line, picker.addresses.count);
	vector_for_each (address, &picker.addresses) {
		struct span bytes = instruction_at(&picker, *address);
		struct location location = image_locate(image, *address);

		if (!bytes.size || (address > picker.addresses.items && address[-1] == *address))
			continue;
		location.section = location.section ? arena_string(arena, location.section) : NULL;
		listing.lines[listing.count++] =
			(struct code_line){.location = location,
					   .size = bytes.size,
					   .bytes = arena_copy(arena, bytes.data, bytes.size, 1)};
	}
	vector_deinit(&picker.addresses);
	return listing;
}

struct text_request {
	struct file_record *file;
	struct code_line *line;
};

/* LLVM shows some x86 prefixes as instructions of their own, so one line can come in pieces. */
static void take_text(void *context, const struct disasm_line *piece)
{
	const struct text_request *request = context;
	const char *earlier = request->line->text;

	request->line->text = arena_format(&request->file->arena, "%s%s%s", earlier ? earlier : "",
					   earlier ? " " : "", piece->text ? piece->text : "<unknown>");
}

static struct disasm_target target_of(const struct machine *machine)
{
	const struct llvm_names *llvm = &abi_find(machine->elf_machine)->llvm;

	return (struct disasm_target){llvm->triple, "", llvm->features, machine->insn_alignment};
}

bool listing_is_present(const struct file_record *file)
{
	vector_for_each (finding, &file->findings)
		if (finding->code.count)
			return true;
	return false;
}

bool listing_disassemble(struct file_record *file, struct disassembler *disassembler, struct error *error)
{
	vector_for_each (finding, &file->findings) {
		for (size_t i = 0; i < finding->code.count; i++) {
			struct code_line *line = &finding->code.lines[i];
			struct disasm_target target = target_of(finding->code.machine);

			if (!disasm_run(disassembler, &target, (struct span){line->bytes, line->size},
					line->location.address, take_text, &(struct text_request){file, line},
					error)) {
				listing_drop(file);
				return false;
			}
		}
	}
	return true;
}

void listing_drop(struct file_record *file)
{
	vector_for_each (finding, &file->findings)
		finding->code.count = 0;
}
