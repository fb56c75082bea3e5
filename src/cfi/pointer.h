/* The encoded pointers (DW_EH_PE_*) of .eh_frame, .eh_frame_hdr and exception tables. */
#pragma once

#include "base/cursor.h"
#include "isa/abi.h"

#include <dwarf.h>

/* How a file stores numbers, and whose registers its tables name. */
struct cfi_target {
	uint16_t machine; /* EM_* */
	uint8_t pointer_size;
	bool big_endian;
};

/* A cursor that knows where its bytes are loaded. */
struct cfi_reader {
	struct cursor cursor;
	uint64_t address;       /* of the cursor's first byte */
	uint64_t data_base;     /* for DW_EH_PE_datarel; 0 outside .eh_frame_hdr, as at run time */
	uint64_t function_base; /* for DW_EH_PE_funcrel */
	uint8_t pointer_size;
};

enum {
	CFI_FORMAT_MASK = 0x0f,
	CFI_BASE_MASK = 0x70,
};

static inline struct cfi_reader cfi_reader_over(const struct cfi_target *target, struct span bytes,
						uint64_t address)
{
	struct cfi_reader reader = {.address = address, .pointer_size = target->pointer_size};

	/* Member by member: copying a cursor that was just put together would stall. */
	reader.cursor.data = bytes.data;
	reader.cursor.size = bytes.size;
	reader.cursor.big_endian = target->big_endian;
	return reader;
}

static inline uint64_t cfi_reader_address(const struct cfi_reader *reader)
{
	return reader->address + reader->cursor.offset;
}

/* DW_EH_PE_omit is valid. */
bool cfi_encoding_is_valid(uint8_t encoding);
/* The bytes that a pointer takes; 0 if that depends on its value. */
size_t cfi_encoding_size(uint8_t encoding, uint8_t pointer_size);

/* The number as stored, without its base. The encoding must be valid. */
uint64_t cfi_read_number(struct cursor *cursor, uint8_t encoding, uint8_t pointer_size);

/*
 * A stored zero is the null pointer, whatever its base. DW_EH_PE_omit reads nothing and gives 0.
 * With DW_EH_PE_indirect the result is the address of the slot that holds the pointer. An invalid
 * encoding fails the cursor.
 */
uint64_t cfi_read_pointer(struct cfi_reader *reader, uint8_t encoding);
