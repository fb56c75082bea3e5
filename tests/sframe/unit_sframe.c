#include "rewrite/sframe/encode.h"
#include "sframe/cache.h"
#include "support/unit.h"

enum {
	CODE = 0x1000,
	TABLE = 0x800000,
	STACK = 0x7000,
	STACK_WORDS = 64,
};

#define RULE(kind, reg, offset) ((struct sframe_rule){ELFVET_SFRAME_RULE_##kind, reg, offset})
#define UNCHANGED RULE(UNCHANGED, 0, 0)

struct fixture {
	struct buffer bytes;
	struct elfvet_sframe *table;
	uint64_t stack[STACK_WORDS];
};

static void fixture_deinit(struct fixture *fixture)
{
	elfvet_sframe_close(fixture->table);
	buffer_deinit(&fixture->bytes);
}

static void open_encoded(struct fixture *fixture, struct sframe_encoder *encoder)
{
	struct error error;

	assert_true(sframe_encoder_finish(encoder, TABLE, &fixture->bytes, &error));
	sframe_encoder_deinit(encoder);
	assert_int_equal(elfvet_sframe_open(fixture->bytes.bytes.items, fixture->bytes.bytes.count, TABLE,
					    &fixture->table),
			 0);
}

static void add_one_row(struct sframe_encoder *encoder, uint64_t start, struct elfvet_sframe_row row)
{
	sframe_encoder_add(encoder, &(struct sframe_new_function){.start = start,
								  .size = 16,
								  .signal_frame = row.signal_frame,
								  .rows = &(struct sframe_new_row){0, row},
								  .row_count = 1});
}

/* One function of 16 bytes at CODE. */
static void open_one_row(struct fixture *fixture, enum sframe_abi_id abi, struct elfvet_sframe_row row)
{
	struct sframe_encoder encoder;

	sframe_encoder_init(&encoder, sframe_abi_by_id(abi), 3);
	add_one_row(&encoder, CODE, row);
	open_encoded(fixture, &encoder);
}

static bool read_stack(void *context, uint64_t address, uint64_t *value)
{
	const struct fixture *fixture = context;

	if (address - STACK >= sizeof fixture->stack)
		return false;
	*value = fixture->stack[(address - STACK) / 8];
	return true;
}

static int step(struct fixture *fixture, struct elfvet_sframe_frame *frame)
{
	return elfvet_sframe_step(fixture->table, frame, read_stack, fixture);
}

TEST(step_looks_up_the_call_before_a_return_address)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {.stack = {0x55, CODE + 16, 0x66, 0x9000}};
	struct elfvet_sframe_frame frame = {.pc = CODE, .sp = STACK};

	open_one_row(&fixture, SFRAME_ABI_X86_64,
		     sframe_row_of(RULE(REGISTER, 7, 16), RULE(AT_CFA, 0, -8), RULE(AT_CFA, 0, -16)));
	assert_int_equal(step(&fixture, &frame), 0);
	assert_true(frame.pc == CODE + 16 && frame.sp == STACK + 16 && frame.fp == 0x55 && frame.after_call);
	assert_int_equal(step(&fixture, &frame), 0);
	assert_true(frame.pc == 0x9000 && frame.fp == 0x66);
	assert_int_equal(step(&fixture, &frame), ELFVET_SFRAME_NO_ROW);

	frame = (struct elfvet_sframe_frame){.pc = CODE, .sp = 0x100};
	assert_int_equal(step(&fixture, &frame), ELFVET_SFRAME_UNREADABLE);
	assert_true(frame.pc == CODE && frame.sp == 0x100);
}

TEST(step_strips_a_signed_link_register_and_uses_it_once)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {0};
	struct elfvet_sframe_row row = sframe_row_of(RULE(REGISTER, 31, 16), UNCHANGED, UNCHANGED);
	struct elfvet_sframe_frame frame = {.pc = CODE, .sp = STACK, .fp = 7, .lr = 0x002a000000001004};

	row.ra_signed = true;
	open_one_row(&fixture, SFRAME_ABI_AARCH64, row);
	assert_int_equal(step(&fixture, &frame), 0);
	assert_true(frame.pc == CODE + 4 && frame.fp == 7);
	assert_int_equal(step(&fixture, &frame), ELFVET_SFRAME_NO_REGISTER);

	frame = (struct elfvet_sframe_frame){.pc = CODE, .lr = 0x12c5800000001234};
	assert_int_equal(step(&fixture, &frame), 0);
	assert_int_equal(frame.pc, 0xffff800000001234);

	frame = (struct elfvet_sframe_frame){
		.pc = CODE, .lr = 0x002aaa8000001234, .signature_mask = 0x007fff8000000000};
	assert_int_equal(step(&fixture, &frame), 0);
	assert_int_equal(frame.pc, 0x1234);
}

TEST(step_takes_other_registers_only_if_given)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {.stack = {[1] = STACK + 64, [7] = 0x9000}};
	const uint64_t registers[11] = {[3] = 0x33, [10] = STACK};
	struct elfvet_sframe_frame frame = {
		.pc = CODE, .sp = STACK, .registers = registers, .register_count = 10};

	open_one_row(&fixture, SFRAME_ABI_X86_64,
		     sframe_row_of(RULE(AT_REGISTER, 10, 8), RULE(AT_CFA, 0, -8), RULE(REGISTER, 3, 0)));
	assert_int_equal(step(&fixture, &frame), ELFVET_SFRAME_NO_REGISTER);
	frame.register_count = 11;
	assert_int_equal(step(&fixture, &frame), 0);
	assert_true(frame.pc == 0x9000 && frame.sp == STACK + 64 && frame.fp == 0x33 && !frame.registers);
}

TEST(step_on_s390x_takes_the_bias_off_the_cfa)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {.stack = {[34] = 0x9000}};
	struct elfvet_sframe_frame frame = {.pc = CODE, .sp = STACK};

	open_one_row(&fixture, SFRAME_ABI_S390X,
		     sframe_row_of(RULE(REGISTER, 15, 320), RULE(AT_CFA, 0, -48), UNCHANGED));
	assert_int_equal(step(&fixture, &frame), 0);
	assert_true(frame.pc == 0x9000 && frame.sp == STACK + 160);
}

TEST(only_a_signal_frame_may_go_down_the_stack)
{
	for (int is_signal = 0; is_signal <= 1; is_signal++) {
		CLEANUP(fixture_deinit) struct fixture fixture = {.stack = {0, 0x9000}};
		struct elfvet_sframe_row row =
			sframe_row_of(RULE(REGISTER, 6, 16), RULE(AT_CFA, 0, -8), UNCHANGED);
		struct elfvet_sframe_frame frame = {.pc = CODE, .sp = STACK + 256, .fp = STACK};

		row.signal_frame = is_signal;
		open_one_row(&fixture, SFRAME_ABI_X86_64, row);
		assert_int_equal(step(&fixture, &frame), is_signal ? 0 : ELFVET_SFRAME_BAD_STACK);
		assert_false(frame.after_call);
	}
}

static struct elfvet_sframe_row row_with_frame(int32_t size)
{
	return sframe_row_of(RULE(REGISTER, 31, size), RULE(AT_CFA, 0, -8), UNCHANGED);
}

TEST(index_holds_more_rows_than_it_can_number)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {0};
	struct sframe_encoder encoder;
	struct elfvet_sframe_row row;

	sframe_encoder_init(&encoder, sframe_abi_by_id(SFRAME_ABI_AARCH64), 3);
	for (int32_t i = 0; i < 70000; i++)
		add_one_row(&encoder, CODE + 16 * i, row_with_frame(i));
	open_encoded(&fixture, &encoder);
	assert_int_equal(elfvet_sframe_build_index(fixture.table), 0);
	for (int32_t i = 0; i < 70000; i++)
		assert_true(elfvet_sframe_find(fixture.table, CODE + 16 * i + 15, &row) &&
			    row.cfa_offset == i);
}

TEST(sparse_table_works_without_its_index)
{
	CLEANUP(fixture_deinit) struct fixture fixture = {0};
	const uint64_t far = UINT64_C(1) << 40;
	struct sframe_encoder encoder;
	struct elfvet_sframe_row row;

	sframe_encoder_init(&encoder, sframe_abi_by_id(SFRAME_ABI_AARCH64), 3);
	add_one_row(&encoder, CODE, row_with_frame(16));
	add_one_row(&encoder, far, row_with_frame(32));
	open_encoded(&fixture, &encoder);
	assert_int_equal(elfvet_sframe_build_index(fixture.table), ELFVET_SFRAME_TOO_SPARSE);
	assert_true(elfvet_sframe_find(fixture.table, far, &row) && row.cfa_offset == 32);
}

/* Gives whether the bytes, in a block of exactly their size, could be opened. */
static bool index_agrees_with_search(const uint8_t *bytes, size_t size)
{
	uint8_t *copy = memcpy(malloc(MAX(size, 1)), bytes, size);
	struct elfvet_sframe *table;
	bool opened = elfvet_sframe_open(copy, size, TABLE, &table) == 0;

	if (opened && elfvet_sframe_build_index(table) == 0) {
		for (uint64_t pc = CODE - 8; pc < CODE + 400; pc++) {
			struct elfvet_sframe_row indexed = {0}, searched = {0};

			assert_int_equal(elfvet_sframe_find(table, pc, &indexed),
					 sframe_find_in_place(table, pc, &searched));
			assert_true(sframe_row_equal(&indexed, &searched));
		}
	}
	elfvet_sframe_close(table);
	free(copy);
	return opened;
}

static void damage_at_random(struct span table, uint64_t seed)
{
	uint8_t damaged[1024];
	size_t opened = 0;

	for (size_t size = 1; size < table.size; size++)
		assert_false(index_agrees_with_search(table.data, size));
	for (int round = 0; round < 1000; round++) {
		memcpy(damaged, table.data, table.size);
		for (int i = 0; i <= round % 3; i++)
			damaged[random_next(&seed) % table.size] ^= 1 << random_next(&seed) % 6;
		opened += index_agrees_with_search(damaged, table.size);
	}
	assert_in_range(opened, 100, 900);
}

TEST(damaged_table_is_refused_or_read_consistently)
{
	for (unsigned version = 2; version <= 3; version++) {
		CLEANUP(fixture_deinit) struct fixture fixture = {0};
		const struct sframe_new_row rows[] = {
			{0, row_with_frame(0)}, {4, row_with_frame(400)}, {12, row_with_frame(16)}};
		struct sframe_encoder encoder;

		sframe_encoder_init(&encoder, sframe_abi_by_id(SFRAME_ABI_AARCH64), version);
		for (unsigned i = 0; i < 9; i++)
			sframe_encoder_add(&encoder,
					   &(struct sframe_new_function){.start = CODE + 40 * i,
									 .size = 32 + i % 2 * 8,
									 .repeat_size = i == 3 ? 16 : 0,
									 .rows = rows,
									 .row_count = 1 + i % 3});
		open_encoded(&fixture, &encoder);
		damage_at_random(buffer_span(&fixture.bytes), version);
	}
}

TEST(cache_gives_only_what_was_stored_for_that_address)
{
	static struct sframe_cache cache;
	const struct sframe_abi *abi = sframe_abi_by_id(SFRAME_ABI_AARCH64);
	union sframe_cache_entry found;

	assert_false(sframe_cache_find(&cache, 0, &found));
	sframe_cache_add(&cache, 0x5004, sframe_cache_pack(abi, row_with_frame(32)));
	assert_true(sframe_cache_find(&cache, 0x5004, &found));
	assert_int_equal(sframe_cache_expand(abi, found).cfa_offset, 32);
	assert_ptr_equal(sframe_cache_slot(&cache, 0x5004), sframe_cache_slot(&cache, 0x7005));
	assert_false(sframe_cache_find(&cache, 0x7005, &found));
	assert_false(sframe_cache_find(&cache, 0x5004 + (UINT64_C(1) << 48), &found));
	sframe_cache_add(&cache, 0x6000, sframe_cache_pack(abi, row_with_frame(1 << 16)));
	assert_false(sframe_cache_find(&cache, 0x6000, &found));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(step_looks_up_the_call_before_a_return_address),
		cmocka_unit_test(step_strips_a_signed_link_register_and_uses_it_once),
		cmocka_unit_test(step_takes_other_registers_only_if_given),
		cmocka_unit_test(step_on_s390x_takes_the_bias_off_the_cfa),
		cmocka_unit_test(only_a_signal_frame_may_go_down_the_stack),
		cmocka_unit_test(index_holds_more_rows_than_it_can_number),
		cmocka_unit_test(sparse_table_works_without_its_index),
		cmocka_unit_test(damaged_table_is_refused_or_read_consistently),
		cmocka_unit_test(cache_gives_only_what_was_stored_for_that_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
