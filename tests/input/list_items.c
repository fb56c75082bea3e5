/*
 * Prints the items of a walk for the tests, one a line. It keeps them all until the walk is gone,
 * which shows that they own their bytes. The last line has the count of files on disk and the digest.
 * It ignores the file that its errors go to.
 *
 * usage: list_items SHARD_INDEX SHARD_COUNT UNPACK_LIMIT PATH...
 */
#include "base/text.h"
#include "base/vector.h"
#include "input/walk.h"

#include <inttypes.h>
#include <zlib.h>

static void print_item(const struct walk_item *item)
{
	static const char *const kinds[] = {"file", "skipped", "error"};

	printf("%" PRIu64 "\t%s\t%d\t", item->ordinal, kinds[item->kind], item->named);
	text_write(stdout, item->path);
	putchar('\t');
	if (item->message)
		text_write(stdout, item->message);
	else
		printf("%lu", crc32_z(0, item->bytes.data, item->bytes.size));
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct stat errors;
	struct walk_options options = {
		.ignored = &errors,
		.ignored_count = fstat(fileno(stderr), &errors) == 0,
		.shard_index = strtoull(argv[1], NULL, 0),
		.shard_count = strtoull(argv[2], NULL, 0),
		.unpack_limit = strtoull(argv[3], NULL, 0),
	};
	struct walk *walk = walk_create(argv + 4, (size_t)argc - 4, &options);
	VECTOR(struct walk_item) items = {0};
	struct walk_item next;

	while (walk_next(walk, &next))
		vector_push(&items, next);

	uint64_t digest = walk_digest(walk);

	walk_destroy(walk);
	vector_for_each (item, &items) {
		print_item(item);
		walk_item_deinit(item);
	}
	vector_deinit(&items);
	printf("%" PRIu64 " %" PRIx64 "\n", walk_count(argv + 4, (size_t)argc - 4, &options), digest);
	return 0;
}
