#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/lines.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/sorted.h"
#include "base/text.h"
#include "support/unit.h"

#include <stdatomic.h>

TEST(cursor_keeps_the_first_failure)
{
	const uint8_t bytes[] = {1, 2, 3};
	struct cursor cursor = cursor_over((struct span){bytes, sizeof bytes}, true);

	assert_int_equal(cursor_u16(&cursor), 0x102);
	assert_int_equal(cursor_u32(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);
	assert_int_equal(cursor.failed_at, 2);
}

TEST(cursor_reads_what_the_buffer_wrote)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct buffer buffer = {.big_endian = round % 2};
		int64_t value = (int64_t)random_next(&seed) >> (round % 64);

		buffer_uleb128(&buffer, (uint64_t)value);
		buffer_sleb128(&buffer, value);
		buffer_integer(&buffer, 4, (uint64_t)value);

		struct cursor cursor = cursor_over(buffer_span(&buffer), buffer.big_endian);

		assert_int_equal(cursor_uleb128(&cursor), value);
		assert_int_equal(cursor_sleb128(&cursor), value);
		assert_int_equal(cursor_signed(&cursor, 4), (int32_t)value);
		assert_int_equal(cursor_remaining(&cursor), 0);
		buffer_deinit(&buffer);
	}
}

struct keyed {
	uint64_t key;
	uint64_t order;
};

TEST(sorting_is_stable_and_searchable)
{
	struct keyed items[1000];
	uint64_t seed = 2;

	for (size_t i = 0; i < ARRAY_LENGTH(items); i++)
		items[i] = (struct keyed){random_next(&seed) & 0x0f000000000c0302, i};
	sorted_sort(items, ARRAY_LENGTH(items), sizeof *items);
	for (size_t i = 1; i < ARRAY_LENGTH(items); i++) {
		assert_true(items[i - 1].key <= items[i].key);
		if (items[i - 1].key == items[i].key) {
			assert_true(items[i - 1].order < items[i].order);
			continue;
		}
		assert_ptr_equal(sorted_find(items, ARRAY_LENGTH(items), sizeof *items, items[i].key),
				 &items[i]);
		assert_ptr_equal(sorted_floor(items, ARRAY_LENGTH(items), sizeof *items, items[i].key - 1),
				 &items[i - 1]);
	}
}

static int compare_keyed(const void *left_item, const void *right_item)
{
	const struct keyed *left = left_item;
	const struct keyed *right = right_item;

	return left->key != right->key ? compare_u64(left->key, right->key)
				       : compare_u64(left->order, right->order);
}

static void check_index(const struct keyed *items, size_t count, uint64_t *seed)
{
	struct sorted_index index;

	sorted_index_init(&index, items, count, sizeof *items);
	for (size_t i = 0; i < 2 * count + 2; i++) {
		uint64_t key =
			i < count ? items[i].key + random_next(seed) % 3 - 1 : random_next(seed) >> i % 64;

		assert_int_equal(sorted_index_count_below(&index, key),
				 sorted_count_below(items, count, sizeof *items, key));
		assert_ptr_equal(sorted_index_find(&index, key),
				 sorted_find(items, count, sizeof *items, key));
	}
	sorted_index_deinit(&index);
}

/* Any number of items, with keys of any spread, of which any number are in order to start with. */
TEST(sorting_and_indexing_agree_with_qsort_and_bisection)
{
	struct keyed items[300];
	struct keyed expected[ARRAY_LENGTH(items)];
	uint64_t seed = 3;

	for (unsigned round = 0; round < 3000; round++) {
		size_t count = random_next(&seed) % (round % 2 ? 4 : ARRAY_LENGTH(items));
		uint64_t mask = UINT64_MAX >> random_next(&seed) % 64 << random_next(&seed) % 8;

		for (size_t i = 0; i < count; i++)
			items[i] = (struct keyed){random_next(&seed) & mask, i};
		qsort(items, random_next(&seed) % (count + 1), sizeof *items, compare_keyed);
		memcpy(expected, items, count * sizeof *items);
		qsort(expected, count, sizeof *items, compare_keyed);
		sorted_sort(items, count, sizeof *items);
		assert_memory_equal(items, expected, count * sizeof *items);
		check_index(items, count, &seed);
	}
}

TEST(map_survives_growth_and_clearing)
{
	struct map map = {0};

	for (uint64_t round = 0; round < 3; round++) {
		for (uint64_t key = 0; key < 500 * (round + 1); key++)
			*map_insert(&map, key * 4) += key;
		assert_int_equal(*map_find(&map, 400), 100);
		assert_null(map_find(&map, 401));
		map_clear(&map);
		assert_null(map_find(&map, 400));
	}
	map_deinit(&map);
}

TEST(hostile_names_become_text)
{
	AUTO_FREE char *escaped = text_escape("a\033[2J\n\xff\xc2\x9b na\xc3\xafve \xe2\x81\xa9");
	AUTO_FREE char *utf8 = text_to_utf8(text_span("a\n\xed\xa0\x80"));

	assert_string_equal(escaped, "a\\x1b[2J\\x0a\\xff\\xc2\\x9b na\xc3\xafve \\xe2\\x81\\xa9");
	assert_string_equal(utf8, "a\n\\xed\\xa0\\x80");
}

TEST(lines_are_numbered_whatever_their_ending)
{
	struct lines lines;
	struct error error;

	assert_true(lines_init(&lines, text_span("\xef\xbb\xbfone\r\n\r\n\t two \rthree"), &error));
	assert_string_equal(lines_next(&lines), "one");
	assert_string_equal(lines_next(&lines), "two");
	assert_int_equal(lines.number, 3);
	assert_string_equal(lines_next(&lines), "three");
	assert_null(lines_next(&lines));
	lines_deinit(&lines);
}

static void ask_for_too_much(void *context, unsigned worker, size_t index)
{
	struct arena *arenas = context;

	arena_allocate(&arenas[worker], index == 77 ? SIZE_MAX : 1, 2);
}

static void run_greedy_loop(void *context)
{
	parallel_for(2, 100, 1, ask_for_too_much, context);
}

TEST(a_worker_out_of_memory_takes_the_callers_guard)
{
	struct arena arenas[2] = {0};

	assert_false(memory_guard(run_greedy_loop, arenas));
}

/* Each task runs a loop that adds up its indices. With `is_greedy`, the last runs out of memory. */
struct sums {
	unsigned tasks_left;
	unsigned finished;
	bool is_greedy;
	atomic_size_t total;
};

static void add_index(void *context, unsigned worker, size_t index)
{
	struct sums *sums = context;

	sums->total += index + (worker >= 3);
}

static void run_sum(void *context, void *is_greedy)
{
	parallel_for(3, 1000, 7, add_index, context);
	if (is_greedy)
		memory_exhausted();
}

static void finish_sum(void *context, void *subject)
{
	(void)subject;
	((struct sums *)context)->finished++;
}

static bool pick_sum(void *context, struct task *task)
{
	struct sums *sums = context;

	if (sums->tasks_left == 0)
		return false;
	sums->tasks_left--;
	*task = (struct task){run_sum, finish_sum, sums->is_greedy && !sums->tasks_left ? sums : NULL};
	return true;
}

static void run_sums(void *context)
{
	parallel_tasks(5, pick_sum, context);
}

TEST(tasks_and_their_loops_run_once_or_take_the_callers_guard)
{
	for (unsigned count = 1; count < 30; count++) {
		struct sums sums = {.tasks_left = count};

		assert_true(memory_guard(run_sums, &sums));
		assert_int_equal(sums.finished, count);
		assert_int_equal(sums.total, count * (999 * 1000 / 2));
		assert_false(memory_guard(run_sums, &(struct sums){.tasks_left = count, .is_greedy = true}));
	}
}

static void count_release(void *counter)
{
	++*(unsigned *)counter;
}

struct nested_jobs {
	char *outer_text;
	unsigned releases;
};

static void hold_and_finish(void *context)
{
	struct nested_jobs *jobs = context;

	memory_hold(&jobs->releases, count_release);
	assert_int_equal((uintptr_t)memory_aligned(256, 1) % 256, 0);
}

static void grow_outer_text_and_fail(void *context)
{
	struct nested_jobs *jobs = context;

	jobs->outer_text = memory_resize(jobs->outer_text, 1 << 20, 1);
	assert_true(memory_guard(hold_and_finish, jobs));
	assert_int_equal(jobs->releases, 0);
	memory_exhausted_later();
}

static void outlive_a_failure(void *context)
{
	struct nested_jobs *jobs = context;

	jobs->outer_text = memory_string("kept");
	assert_false(memory_guard(grow_outer_text_and_fail, jobs));
}

TEST(an_abandoned_job_frees_what_it_owns_and_no_more)
{
	struct nested_jobs jobs = {0};

	assert_true(memory_guard(outlive_a_failure, &jobs));
	assert_int_equal(jobs.releases, 1);
	assert_string_equal(jobs.outer_text, "kept");
	memory_free(jobs.outer_text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cursor_keeps_the_first_failure),
		cmocka_unit_test(cursor_reads_what_the_buffer_wrote),
		cmocka_unit_test(sorting_is_stable_and_searchable),
		cmocka_unit_test(sorting_and_indexing_agree_with_qsort_and_bisection),
		cmocka_unit_test(map_survives_growth_and_clearing),
		cmocka_unit_test(hostile_names_become_text),
		cmocka_unit_test(lines_are_numbered_whatever_their_ending),
		cmocka_unit_test(a_worker_out_of_memory_takes_the_callers_guard),
		cmocka_unit_test(tasks_and_their_loops_run_once_or_take_the_callers_guard),
		cmocka_unit_test(an_abandoned_job_frees_what_it_owns_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
