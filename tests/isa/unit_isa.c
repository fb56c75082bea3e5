#include "base/memory.h"
#include "base/util.h"
#include "invariants.h"
#include "isa/decode_cache.h"
#include "support/unit.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
	WINDOW = 32
};

static void check(const struct machine *machine, const uint8_t *bytes, size_t available, uint64_t address)
{
	if (decodes_consistently(machine, bytes, available, address))
		return;
	for (size_t i = 0; i < available; i++)
		print_error("%02x ", bytes[i]);
	fail_msg("inconsistent on %s", machine->name);
}

static void fill_window(uint8_t *window, uint64_t *seed)
{
	uint64_t values[] = {random_next(seed), random_next(seed), random_next(seed), random_next(seed)};

	memcpy(window, values, WINDOW);
}

/* The bytes end with their allocation, so that ASan sees a read past `available`. */
TEST(random_bytes_of_every_length)
{
	uint8_t *window = malloc(WINDOW);
	uint64_t seed = 1;

	assert_non_null(window);
	for (unsigned i = 0; i < 1000000; i++) {
		size_t skipped = i % WINDOW;

		fill_window(window, &seed);
		check(&machine_aarch64, window + skipped, WINDOW - skipped, random_next(&seed));
		check(&machine_x86_64, window + skipped, WINDOW - skipped, random_next(&seed));
	}
	free(window);
}

static void check_every_opcode_and_modrm(const char *prefix, bool is_escaped, uint64_t *seed)
{
	const unsigned samples = 4; /* of the REX prefix, SIB and the numbers; the first has no REX */
	uint8_t window[WINDOW];

	for (unsigned i = 0; i < samples << 16; i++) {
		fill_window(window, seed);

		uint8_t *next = mempcpy(window, prefix, strlen(prefix));

		if (i >> 16)
			*next++ = 0x40 | (random_next(seed) & 0xf);
		if (is_escaped)
			*next++ = 0x0f;
		*next++ = i >> 8;
		*next = i;
		check(&machine_x86_64, window, WINDOW, 0x10000);
	}
}

TEST(x86_64_forms_agree_with_zydis)
{
	static const char *const prefixes[] = {"", "\x66", "\xf3", "\xf2", "\x64"};
	uint64_t seed = 2;

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		check_every_opcode_and_modrm(prefixes[i], false, &seed);
		check_every_opcode_and_modrm(prefixes[i], true, &seed);
	}
}

TEST(x86_64_runs_of_prefixes_agree_with_zydis)
{
	static const uint8_t prefixes[] = {0x66, 0x66, 0x2e, 0x2e, 0x64, 0x64,
					   0xf2, 0xf3, 0x48, 0x41, 0x0f, 0x3e};
	uint8_t window[WINDOW];
	uint64_t seed = 4;

	for (unsigned i = 0; i < 500000; i++) {
		fill_window(window, &seed);
		for (unsigned place = 0; place <= i % 10; place++)
			window[place] = prefixes[window[place] % sizeof prefixes];
		check(&machine_x86_64, window, WINDOW, 0x10000);
	}
}

static uint32_t mark_by_operation(const void *context __attribute__((unused)), const struct insn *insn)
{
	return insn->op;
}

/* Each word comes twice, at two addresses, and then with other low bits, where offsets are. */
TEST(cached_decoding_is_plain_decoding)
{
	struct decode_cache *cache = decode_cache_create(&machine_aarch64, mark_by_operation, NULL);
	uint64_t seed = 3;
	uint32_t word = 0;

	for (unsigned i = 0; i < 3000000; i++) {
		uint64_t address = random_next(&seed) * CACHED_WORD_SIZE;
		uint8_t bytes[CACHED_WORD_SIZE];
		struct insn cached;
		struct insn plain;

		store_unsigned(bytes, sizeof bytes, false, word);
		machine_aarch64.decode(bytes, sizeof bytes, address, &plain);
		assert_int_equal(decode_cached(cache, bytes, address, &cached), plain.op);
		assert_memory_equal(&cached, &plain, sizeof plain);
		if (machine_aarch64.straight_length(bytes, sizeof bytes))
			assert_true(plain.flow == FLOW_NEXT || plain.flow == FLOW_UNKNOWN);
		if (i % 3 != 0)
			word ^= (uint32_t)random_next(&seed) & (i % 3 == 1 ? 0x7ffe0 : UINT32_MAX);
	}
	memory_free(cache);
}

static size_t padding(const struct machine *machine, const char *bytes, size_t available)
{
	return machine->padding_length((const uint8_t *)bytes, available);
}

TEST(padding_is_nops_zeros_and_int3)
{
	assert_int_equal(padding(&machine_aarch64, "\x1f\x20\x03\xd5", 4), 4);
	assert_int_equal(padding(&machine_aarch64, "\0\0\0\0", 4), 4);
	assert_int_equal(padding(&machine_aarch64, "\0\0\0", 3), 0);
	assert_int_equal(padding(&machine_aarch64, "\x5f\x24\x03\xd5", 4), 0); /* bti c */
	assert_int_equal(padding(&machine_x86_64, "\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0", 11), 11);
	assert_int_equal(padding(&machine_x86_64, "\x66\x90", 2), 2);
	assert_int_equal(padding(&machine_x86_64, "\xcc\xcc", 2), 1);
	assert_int_equal(padding(&machine_x86_64, "\0\x55", 2), 1);
	assert_int_equal(padding(&machine_x86_64, "\xf3\x0f\x1e\xfa", 4), 0); /* endbr64 */
	assert_int_equal(padding(&machine_x86_64, "\xf3\x90", 2), 0);         /* pause */
	assert_int_equal(padding(&machine_x86_64, "\x41\x90", 2), 0);         /* xchg %eax, %r8d */
}

TEST(dwarf_numbers)
{
	const struct machine *arm = machine_find(EM_AARCH64);
	const struct machine *x86 = machine_find(EM_X86_64);

	assert_null(machine_find(EM_RISCV));
	assert_string_equal(arm->register_name(arm->register_from_dwarf(31)), "sp");
	assert_string_equal(arm->register_name(arm->register_from_dwarf(72)), "v8");
	assert_string_equal(arm->register_name(arm->register_from_dwarf(104)), "v8"); /* z8 */
	assert_int_equal(arm->register_from_dwarf(46), REG_NONE);                     /* VG */
	assert_string_equal(x86->register_name(x86->register_from_dwarf(3)), "rbx");
	assert_int_equal(x86->register_from_dwarf(16), REG_NONE); /* the return address */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_bytes_of_every_length),
		cmocka_unit_test(x86_64_forms_agree_with_zydis),
		cmocka_unit_test(x86_64_runs_of_prefixes_agree_with_zydis),
		cmocka_unit_test(cached_decoding_is_plain_decoding),
		cmocka_unit_test(padding_is_nops_zeros_and_int3),
		cmocka_unit_test(dwarf_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
