#include "notes/msgpack.h"

/* An item's first byte gives its format. The names are those of the MessagePack specification. */
enum {
	FIXMAP = 0x80,
	FIXARRAY = 0x90,
	FIXSTR = 0xa0,
	NIL = 0xc0,
	BOOL_FALSE = 0xc2,
	BOOL_TRUE = 0xc3,
	BIN_8 = 0xc4,
	EXT_8 = 0xc7,
	FLOAT_32 = 0xca,
	FLOAT_64 = 0xcb,
	UINT_8 = 0xcc,
	INT_8 = 0xd0,
	FIXEXT_1 = 0xd4,
	STR_8 = 0xd9,
	ARRAY_16 = 0xdc,
	MAP_16 = 0xde,
	NEGATIVE_FIXINT = 0xe0,
};

static uint64_t read_number(struct cursor *cursor, size_t size)
{
	struct span bytes = cursor_bytes(cursor, size);

	return bytes.data ? load_unsigned(bytes.data, size, true) : 0;
}

static struct msgpack_item number_item(enum msgpack_kind kind, uint64_t number)
{
	return (struct msgpack_item){kind, .number = number};
}

static struct msgpack_item signed_item(int64_t number)
{
	return number_item(number < 0 ? MSGPACK_NEGATIVE : MSGPACK_UNSIGNED, number);
}

static struct msgpack_item read_bytes(struct cursor *cursor, enum msgpack_kind kind, uint64_t size)
{
	return (struct msgpack_item){kind, .bytes = cursor_bytes(cursor, size)};
}

static struct msgpack_item read_extension(struct cursor *cursor, uint64_t size)
{
	cursor_u8(cursor); /* its type */
	return read_bytes(cursor, MSGPACK_BYTES, size);
}

static struct msgpack_item read_real(struct cursor *cursor, size_t size)
{
	uint64_t bits = read_number(cursor, size);
	uint32_t single_bits = (uint32_t)bits;
	float single;
	double real;

	memcpy(&single, &single_bits, sizeof single);
	memcpy(&real, &bits, sizeof real);
	return (struct msgpack_item){MSGPACK_REAL, .real = size == sizeof single ? single : real};
}

/* Within a family such as uint 8, 16, 32 and 64, each format's number is twice as wide as the last. */
static size_t width(uint8_t format, uint8_t first_of_family)
{
	return (size_t)1 << (format - first_of_family);
}

static struct msgpack_item read_item(struct cursor *cursor)
{
	uint8_t format = cursor_u8(cursor);

	switch (format) {
	case 0 ... FIXMAP - 1:
	case NEGATIVE_FIXINT ... UINT8_MAX:
		return signed_item((int8_t)format);
	case FIXMAP ... FIXARRAY - 1:
		return number_item(MSGPACK_MAP, format - FIXMAP);
	case FIXARRAY ... FIXSTR - 1:
		return number_item(MSGPACK_ARRAY, format - FIXARRAY);
	case FIXSTR ... NIL - 1:
		return read_bytes(cursor, MSGPACK_STRING, format - FIXSTR);
	case NIL:
		break;
	case BOOL_FALSE:
	case BOOL_TRUE:
		return number_item(MSGPACK_BOOLEAN, format == BOOL_TRUE);
	case BIN_8 ... EXT_8 - 1:
		return read_bytes(cursor, MSGPACK_BYTES, read_number(cursor, width(format, BIN_8)));
	case EXT_8 ... FLOAT_32 - 1:
		return read_extension(cursor, read_number(cursor, width(format, EXT_8)));
	case FLOAT_32:
		return read_real(cursor, sizeof(float));
	case FLOAT_64:
		return read_real(cursor, sizeof(double));
	case UINT_8 ... INT_8 - 1:
		return number_item(MSGPACK_UNSIGNED, read_number(cursor, width(format, UINT_8)));
	case INT_8 ... FIXEXT_1 - 1:
		return signed_item(
			sign_extend(read_number(cursor, width(format, INT_8)), 8 * width(format, INT_8)));
	case FIXEXT_1 ... STR_8 - 1:
		return read_extension(cursor, width(format, FIXEXT_1));
	case STR_8 ... ARRAY_16 - 1:
		return read_bytes(cursor, MSGPACK_STRING, read_number(cursor, width(format, STR_8)));
	case ARRAY_16 ... MAP_16 - 1:
		return number_item(MSGPACK_ARRAY, read_number(cursor, 2 * width(format, ARRAY_16)));
	case MAP_16 ... NEGATIVE_FIXINT - 1:
		return number_item(MSGPACK_MAP, read_number(cursor, 2 * width(format, MAP_16)));
	default:
		cursor_fail(cursor);
	}
	return (struct msgpack_item){.kind = MSGPACK_NIL};
}

struct msgpack_item msgpack_read(struct cursor *cursor)
{
	struct msgpack_item item = read_item(cursor);

	return cursor->failed ? (struct msgpack_item){.kind = MSGPACK_NIL} : item;
}

static struct msgpack_item read_kind(struct cursor *cursor, enum msgpack_kind kind)
{
	struct msgpack_item item = msgpack_read(cursor);

	if (item.kind == kind)
		return item;
	cursor_fail(cursor);
	return (struct msgpack_item){kind, .bytes = {0}};
}

uint32_t msgpack_array(struct cursor *cursor)
{
	return read_kind(cursor, MSGPACK_ARRAY).number;
}

uint32_t msgpack_map(struct cursor *cursor)
{
	return read_kind(cursor, MSGPACK_MAP).number;
}

struct span msgpack_string(struct cursor *cursor)
{
	return read_kind(cursor, MSGPACK_STRING).bytes;
}

uint64_t msgpack_unsigned(struct cursor *cursor)
{
	struct msgpack_item item = msgpack_read(cursor);

	if (item.kind == MSGPACK_UNSIGNED || item.kind == MSGPACK_BOOLEAN)
		return item.number;
	cursor_fail(cursor);
	return 0;
}

void msgpack_skip(struct cursor *cursor)
{
	for (uint64_t pending = 1; pending && !cursor->failed; pending--) {
		struct msgpack_item item = msgpack_read(cursor);

		if (item.kind == MSGPACK_ARRAY)
			pending += item.number;
		else if (item.kind == MSGPACK_MAP)
			pending += 2 * item.number;
	}
}
