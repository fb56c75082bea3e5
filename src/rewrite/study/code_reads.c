#include "rewrite/study/code_reads.h"

#include "base/memory.h"

enum {
	INSNS_FOLLOWED = 16,
};

/* The registers that hold an address made from the pc. */
struct addresses {
	regset known;
	uint64_t values[REG_GENERAL_COUNT];
};

static void mark(const struct cfi_table *table, bool *is_read, uint64_t address)
{
	const struct cfi_fde *fde = cfi_table_find(table, address);

	if (fde)
		is_read[fde - table->fdes.items] = true;
}

static void step(struct addresses *addresses, const struct insn *insn)
{
	bool adds = (insn->op == OP_ADD || insn->op == OP_COPY) && insn->src < REG_GENERAL_COUNT &&
		    regset_has(addresses->known, insn->src);
	uint64_t value = adds ? addresses->values[insn->src] + (uint64_t)insn->immediate : 0;

	addresses->known &= ~insn->writes;
	if (adds && insn->dst < REG_GENERAL_COUNT) {
		addresses->known |= regset_of(insn->dst);
		addresses->values[insn->dst] = value;
	}
}

static void follow_address(const struct binary *binary, bool *is_read, const struct insn *source)
{
	struct addresses addresses = {.known = regset_of(source->dst)};
	struct insn insn = *source;

	addresses.values[source->dst] = insn_target(source);
	for (unsigned i = 1; i <= INSNS_FOLLOWED && addresses.known; i++) {
		binary_decode(binary, insn_end(&insn), &insn);
		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH)
			return;
		if (insn.memory.kind && regset_has(addresses.known, insn.memory.base))
			mark(&binary->table, is_read,
			     addresses.values[insn.memory.base] + insn.memory.offset);
		step(&addresses, &insn);
	}
}

void code_reads_note(const struct binary *binary, bool *is_read, const struct insn *insn)
{
	const struct cfi_table *table = &binary->table;

	if (insn->memory.kind && insn->memory.base == REG_NONE)
		mark(table, is_read, insn->memory.offset);
	else if (insn->op == OP_ADDRESS && insn->dst < REG_GENERAL_COUNT &&
		 insn_target(insn) + ADDRESS_PAGE_SIZE > table->fdes.items[0].start &&
		 insn_target(insn) < vector_last(&table->fdes)->end)
		follow_address(binary, is_read, insn);
}

static void scan_function(const struct binary *binary, bool *is_read, const struct cfi_fde *fde)
{
	struct span code = binary_code_of(binary, fde);
	struct insn insn;

	for (size_t at = 0; at < code.size; at += insn.length) {
		if (binary->recognizer)
			at += binary->recognizer->addressless_length(code.data + at, code.size - at);
		if (at == code.size)
			break;
		binary->machine->decode(code.data + at, code.size - at, fde->start + at, &insn);
		code_reads_note(binary, is_read, &insn);
	}
}

bool *code_reads_find(const struct binary *binary)
{
	bool *is_read = memory_zeroed(binary->table.fdes.count + 1, sizeof *is_read);

	vector_for_each (fde, &binary->table.fdes)
		scan_function(binary, is_read, fde);
	return is_read;
}
