/*
 * Vector instructions that are newer than Zydis 4.0, and that libraries such as OpenSSL already ship.
 * The record does not track vector registers, so an older instruction with the same kinds of operand
 * can stand in for each.
 */
#include "isa/x86_64/stand_ins.h"

#include "base/util.h"

#include <string.h>

/* The three-byte VEX prefix: c4, a byte that ends in the map, a byte that ends in the implied prefix. */
enum {
	VEX3 = 0xc4,
	MAP_MASK = 0x1f,
	MAP_0F38 = 2,
	MAP_0F3A = 3,
	PREFIX_MASK = 3,
	PREFIX_66 = 1
};

enum {
	VPALIGNR = 0x0f,
	VPBROADCASTW = 0x79,
	VFMADD231P = 0xb8
};

static const struct stand_in {
	uint8_t map;
	uint8_t first_opcode;
	uint8_t last_opcode;
	uint8_t replacement; /* in the same map, with the prefix 66 */
} stand_ins[] = {
	{MAP_0F38, 0x50, 0x51, VFMADD231P},   /* AVX-VNNI-INT8 */
	{MAP_0F38, 0x72, 0x72, VFMADD231P},   /* AVX-NE-CONVERT */
	{MAP_0F38, 0xb0, 0xb0, VFMADD231P},   /* AVX-NE-CONVERT */
	{MAP_0F38, 0xb1, 0xb1, VPBROADCASTW}, /* AVX-NE-CONVERT */
	{MAP_0F38, 0xb4, 0xb5, VFMADD231P},   /* AVX-IFMA */
	{MAP_0F38, 0xcb, 0xcd, VFMADD231P},   /* SHA512 */
	{MAP_0F38, 0xd2, 0xd3, VFMADD231P},   /* AVX-VNNI-INT16 */
	{MAP_0F38, 0xda, 0xda, VFMADD231P},   /* SM3, SM4 */
	{MAP_0F3A, 0xde, 0xde, VPALIGNR},     /* SM3 */
};

static const struct stand_in *find_stand_in(const uint8_t *bytes, size_t available)
{
	if (available < 4 || bytes[0] != VEX3)
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(stand_ins); i++) {
		const struct stand_in *entry = &stand_ins[i];

		if ((bytes[1] & MAP_MASK) == entry->map && bytes[3] >= entry->first_opcode &&
		    bytes[3] <= entry->last_opcode)
			return entry;
	}
	return NULL;
}

bool x86_64_read_instruction(const ZydisDecoder *decoder, ZydisDecoderContext *context, const uint8_t *bytes,
			     size_t available, ZydisDecodedInstruction *instruction)
{
	if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, context, bytes, available, instruction)))
		return true;

	const struct stand_in *stand_in = find_stand_in(bytes, available);
	uint8_t copy[ZYDIS_MAX_INSTRUCTION_LENGTH];
	size_t size = available < sizeof(copy) ? available : sizeof(copy);

	if (!stand_in)
		return false;
	memcpy(copy, bytes, size);
	copy[2] = (bytes[2] & ~PREFIX_MASK) | PREFIX_66;
	copy[3] = stand_in->replacement;
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, context, copy, size, instruction));
}
