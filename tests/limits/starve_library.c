/*
 * Audits a file once for each allocation that it takes, with that one failing. Each audit must say that
 * memory ran out, or give the whole result. Prints how many said so.
 *
 * usage: starve_library FILE THREADS
 */
#include "failing_malloc.h"

#include "base/map.h"

#include <elfvet/audit.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t digest_of(const struct elfvet_audit *audit)
{
	uint64_t digest = elfvet_audit_summary(audit)->checked_bytes;
	const struct elfvet_check *check;
	const struct elfvet_finding *finding;

	for (size_t i = 0; (check = elfvet_audit_check(audit, i)); i++)
		digest = hash_bytes(digest, &check->status, sizeof check->status);
	for (size_t i = 0; (finding = elfvet_audit_finding(audit, i)); i++) {
		digest = hash_bytes(digest, &finding->address, sizeof finding->address);
		digest = hash_bytes(digest, finding->message, strlen(finding->message));
		if (finding->function)
			digest = hash_bytes(digest, finding->function, strlen(finding->function));
	}
	return digest;
}

/* LeakSanitizer does not see mappings. */
static bool is_mapped(const char *path)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[BUFSIZ];
	bool found = false;

	while (fgets(line, sizeof line, maps))
		found |= strstr(line, path) != NULL;
	fclose(maps);
	return found;
}

int main(int argc, char **argv)
{
	assert(argc == 3);

	struct elfvet_audit_options options = {.size = sizeof options, .threads = strtoul(argv[2], NULL, 10)};
	struct elfvet_audit *audit;

	fail_allocation(0);

	enum elfvet_audit_status status = elfvet_audit_path(argv[1], &options, &audit);

	assert(status == ELFVET_AUDIT_OK);

	long total = allocations_counted();
	uint64_t whole = digest_of(audit);
	long refusals = 0;

	elfvet_audit_close(audit);
	for (long number = 1; number <= total; number++) {
		fail_allocation(number);
		status = elfvet_audit_path(argv[1], &options, &audit);
		if (status == ELFVET_AUDIT_NO_MEMORY)
			assert(!audit);
		else
			assert(status == ELFVET_AUDIT_OK && digest_of(audit) == whole);
		refusals += status == ELFVET_AUDIT_NO_MEMORY;
		elfvet_audit_close(audit);
	}
	fail_allocation(0);
	assert(!is_mapped(argv[1]));
	printf("%ld\n", refusals);
	return 0;
}
