#include "rewrite/verify/dispatch.h"

struct lookup_reader {
	const struct verifier *verifier;
	const struct table_switch *choice;
	struct table_lookup *lookup;
	struct insn load; /* the old one */
	struct insn insn; /* the last that was taken */
	struct span bytes;
};

static bool take_at(struct lookup_reader *reader, uint64_t address)
{
	struct table_lookup *lookup = reader->lookup;

	if (lookup->count == MOST_LOOKUP_INSNS || !verifier_is_new_code(reader->verifier, address))
		return false;
	lookup->addresses[lookup->count++] = address;
	reader->bytes = binary_decode(reader->verifier->new, address, &reader->insn);
	return true;
}

static bool take_next(struct lookup_reader *reader)
{
	reader->lookup->next = insn_end(&reader->insn);
	return take_at(reader, reader->lookup->next);
}

static bool compares_index(const struct lookup_reader *reader)
{
	const struct insn *insn = &reader->insn;

	return insn->op == OP_SUB && (insn->attributes & INSN_WRITES_FLAGS) && !insn->writes &&
	       insn->src == reader->load.memory.index && insn->src2 == REG_NONE &&
	       insn->width == (reader->load.memory.extend ? sizeof(uint32_t) : sizeof(uint64_t)) &&
	       insn->immediate == reader->choice->case_count;
}

/* An index past the new table leads to the old load, which must be no patch: that would lead back here. */
static bool read_range_test(struct lookup_reader *reader)
{
	const struct matcher *matcher = reader->verifier->new->matcher;

	if (!compares_index(reader) || !take_next(reader))
		return false;

	struct insn test = reader->insn;
	enum test_relation relation = matcher->compare_tests(matcher->above_or_equal, reader->bytes);
	bool goes_on = relation == TESTS_AGREE;
	uint64_t outside = goes_on ? insn_target(&test) : insn_end(&test);

	if (relation == TESTS_DIFFER)
		return false;
	if (take_at(reader, outside) && reader->insn.flow == FLOW_JUMP &&
	    matcher->is_plain_branch(reader->bytes))
		outside = insn_target(&reader->insn);
	return outside == reader->choice->load && !verifier_patch_over(reader->verifier, outside) &&
	       take_at(reader, goes_on ? insn_end(&test) : insn_target(&test));
}

static bool is_wide_sum(const struct insn *insn, unsigned target)
{
	return insn->op == OP_ADD && insn->width == sizeof(uint64_t) && insn->dst == target &&
	       !(insn->attributes & INSN_WRITES_FLAGS);
}

static bool is_scaled_index(const struct lookup_reader *reader, unsigned reg, enum insn_extend extend,
			    unsigned shift)
{
	const struct memory_access *old = &reader->load.memory;

	return reg == old->index && extend == (old->extend ? EXTEND_U32 : EXTEND_NONE) &&
	       shift == (unsigned)__builtin_ctz(switch_entry_size(reader->choice));
}

/* The entry's address is that of the access itself, or is added up in the entry's register. */
static bool read_address(struct lookup_reader *reader, uint64_t *table)
{
	const struct insn *insn = &reader->insn;
	const struct memory_access *memory = &insn->memory;
	unsigned entry = reader->choice->entry_register;

	*table = reader->choice->base;
	if (insn->op != OP_ADD) {
		*table += memory->offset;
		return memory->base == reader->load.memory.base &&
		       is_scaled_index(reader, memory->index, memory->extend, memory->shift);
	}
	if (insn->src != reader->load.memory.base ||
	    !is_scaled_index(reader, insn->src2, insn->extend, insn->shift))
		return false;
	do {
		*table += insn->immediate;
		if (!is_wide_sum(insn, entry) || !take_next(reader))
			return false;
	} while (insn->op == OP_ADD && insn->src == entry && insn->src2 == REG_NONE);
	*table += memory->offset;
	return memory->base == entry && memory->index == REG_NONE;
}

static bool reads_entry(const struct lookup_reader *reader)
{
	const struct insn *insn = &reader->insn;
	const struct insn *old = &reader->load;
	unsigned size = switch_entry_size(reader->choice);

	return insn->op == old->op && insn->flow == old->flow && insn->dst == old->dst &&
	       insn->writes == old->writes && insn->attributes == old->attributes &&
	       insn->memory.kind == ACCESS_READ && insn->memory.size == size &&
	       insn->extend == (size == sizeof(int32_t) ? EXTEND_S32 : EXTEND_NONE);
}

bool dispatch_read_lookup(const struct verifier *verifier, const struct table_switch *choice,
			  uint64_t address, struct table_lookup *lookup)
{
	struct lookup_reader reader = {.verifier = verifier, .choice = choice, .lookup = lookup};
	uint64_t table;

	lookup->count = 0;
	binary_decode(verifier->old, choice->load, &reader.load);
	if (!take_at(&reader, address) || !read_range_test(&reader) || !read_address(&reader, &table) ||
	    !reads_entry(&reader))
		return false;
	if (choice->form == SWITCH_POINTERS &&
	    !(take_next(&reader) && dispatch_is_sum(choice, &reader.insn, choice->entry_register)))
		return false;
	lookup->next = insn_end(&reader.insn);
	/* verify_segments() lets no added segment be writable. */
	lookup->entries = span_slice(image_bytes_at(verifier->new->image, table), 0,
				     (uint64_t)choice->case_count * switch_entry_size(choice));
	return table >= verifier->old_end && lookup->entries.data;
}

bool dispatch_is_sum(const struct table_switch *choice, const struct insn *insn, unsigned target)
{
	return is_wide_sum(insn, target) && insn->src == choice->anchor_register &&
	       insn->src2 == choice->entry_register && !insn->shift && !insn->extend && !insn->immediate;
}

uint64_t dispatch_target(const struct table_switch *choice, struct span entries, uint32_t index)
{
	unsigned size = switch_entry_size(choice);

	return choice->anchor +
	       sign_extend(load_unsigned(entries.data + (size_t)index * size, size, false), 8 * size);
}
