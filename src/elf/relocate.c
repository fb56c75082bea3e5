#include "elf/relocate.h"

static const struct static_relocation *find_type(const struct image *image, uint32_t type)
{
	const struct static_relocation *known = image_abi(image)->static_relocations;

	for (; known && known->type; known++)
		if (known->type == type)
			return known;
	return NULL;
}

static uint64_t compute_value(const struct static_relocation *type, const struct relocation *relocation)
{
	const uint64_t page_offset_mask = 0xfff;
	uint64_t base = type->through_got ? relocation->got_slot_address : relocation->symbol_address;
	uint64_t target = base + relocation->addend;

	switch (type->value) {
	case RELOCATION_RELATIVE:
		return target - relocation->place_address;
	case RELOCATION_PAGE_RELATIVE:
		return (target & ~page_offset_mask) - (relocation->place_address & ~page_offset_mask);
	case RELOCATION_PAGE_OFFSET:
		return target & page_offset_mask;
	case RELOCATION_SUBTRACTED:
		return -target;
	default:
		return target;
	}
}

static uint32_t insert_field(uint32_t word, uint64_t value, struct relocation_field field)
{
	uint32_t mask = ((1U << field.bits) - 1) << field.position;

	return (word & ~mask) | ((uint32_t)(value >> field.value_shift << field.position) & mask);
}

static bool relocate_datum(const struct image *image, const struct static_relocation *type,
			   const struct relocation *relocation)
{
	size_t size = (type->datum_bits + 7) / 8;
	uint64_t mask = UINT64_MAX >> (64 - type->datum_bits);
	uint64_t value = compute_value(type, relocation);

	if (relocation->room < size)
		return false;

	uint64_t stored = load_unsigned(relocation->place, size, image->big_endian);

	if (relocation->addend_is_in_place || type->value == RELOCATION_ADDED ||
	    type->value == RELOCATION_SUBTRACTED)
		value += stored;
	store_unsigned(relocation->place, size, image->big_endian, (stored & ~mask) | (value & mask));
	return true;
}

/* Instructions are little-endian even in a big-endian file. */
static bool relocate_instruction(const struct static_relocation *type, const struct relocation *relocation)
{
	uint64_t value = compute_value(type, relocation);
	uint32_t word;

	if (relocation->room < sizeof word || relocation->addend_is_in_place)
		return false;
	word = (uint32_t)load_unsigned(relocation->place, sizeof word, false);
	for (size_t i = 0; i < ARRAY_LENGTH(type->fields); i++)
		word = insert_field(word, value, type->fields[i]);
	store_unsigned(relocation->place, sizeof word, false, word);
	return true;
}

bool relocate(const struct image *image, const struct relocation *relocation)
{
	const struct static_relocation *type = find_type(image, relocation->type);

	if (!type)
		return true;
	if (type->datum_bits)
		return relocate_datum(image, type, relocation);
	return relocate_instruction(type, relocation);
}

bool relocation_is_known(const struct image *image, uint32_t type)
{
	return type == 0 || find_type(image, type); /* 0 means none on every machine */
}

bool relocation_is_pointer(const struct image *image, uint32_t type)
{
	const struct static_relocation *found = find_type(image, type);

	return found && found->value == RELOCATION_ABSOLUTE && found->datum_bits == 64;
}
