#include "rewrite/survey/watched.h"

#include "elf/note.h"

enum {
	RSEQ_DESCRIPTOR_SIZE = 32,
	RSEQ_FLAG_LIMIT = 8,
	RSEQ_MAX_LENGTH = 1 << 16,
	LONGEST_PATCH_AREA = 256, /* bytes */
	NOTE_STAPSDT = 3,
};

/* A struct rseq_cs is {version 0, flags, start, length, abort handler}, and aligned to its size. */
static void find_restartable_sequences(struct watched_code *watched, const struct binary *binary,
				       const struct pointers *pointers, const struct region *region)
{
	size_t first = align_up(region->address, RSEQ_DESCRIPTOR_SIZE) - region->address;

	for (size_t at = first; range_fits(at, RSEQ_DESCRIPTOR_SIZE, region->bytes.size);
	     at += RSEQ_DESCRIPTOR_SIZE) {
		const uint8_t *bytes = region->bytes.data + at;
		uint64_t length = load_unsigned(bytes + 16, 8, false);
		uint64_t start;
		uint64_t handler;

		if (read_word(bytes) == 0 && read_word(bytes + 4) < RSEQ_FLAG_LIMIT && length &&
		    length < RSEQ_MAX_LENGTH && length % binary->machine->insn_alignment == 0 &&
		    pointers_read(pointers, binary->image, region->address + at + 8, &start) &&
		    pointers_read(pointers, binary->image, region->address + at + 24, &handler) &&
		    binary_word(binary, handler - WORD_SIZE) == binary->matcher->rseq_signature)
			vector_push(&watched->ranges,
				    (struct watched_range){start, start + length, WATCHER_RSEQ});
	}
}

static void find_patchable_entries(struct watched_code *watched, const struct binary *binary,
				   const struct pointers *pointers)
{
	const struct section *table = image_find_section(binary->image, "__patchable_function_entries");
	uint64_t start;

	for (size_t at = 0; table && at < table->bytes.size; at += sizeof start) {
		if (!pointers_read(pointers, binary->image, table->header.sh_addr + at, &start))
			continue;

		struct insn insn;
		uint64_t end = start;

		binary_decode(binary, end, &insn);
		do {
			end = insn_end(&insn);
			binary_decode(binary, end, &insn);
		} while (insn.op == OP_NOP && end - start < LONGEST_PATCH_AREA);
		vector_push(&watched->ranges, (struct watched_range){start, end, WATCHER_PATCHER});
	}
}

static void find_probes(struct watched_code *watched, const struct image *image)
{
	struct note_reader reader = {.image = image};
	struct note note;

	while (note_next(&reader, &note)) {
		if (!note_has_owner(&note, "stapsdt") || note.type != NOTE_STAPSDT ||
		    note.description.size < 8)
			continue;

		uint64_t address = load_unsigned(note.description.data, 8, false);

		vector_push(&watched->ranges,
			    (struct watched_range){address, address + WORD_SIZE, WATCHER_PROBE});
	}
}

void watched_code_find(struct watched_code *watched, const struct binary *binary,
		       const struct pointers *pointers)
{
	*watched = (struct watched_code){0};
	vector_for_each (region, &binary->image->regions)
		find_restartable_sequences(watched, binary, pointers, region);
	find_patchable_entries(watched, binary, pointers);
	find_probes(watched, binary->image);
	sorted_sort(SORTED(&watched->ranges));
}

void watched_code_deinit(struct watched_code *watched)
{
	vector_deinit(&watched->ranges);
}
