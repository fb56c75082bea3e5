/* Uses all of <elfvet/audit.h> on a file, and prints the results for test_library.py to compare. */
#include <elfvet/audit.h>

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_causes(const struct elfvet_audit *audit)
{
	const struct elfvet_cause *cause;
	const struct elfvet_range *range;

	for (size_t i = 0; (cause = elfvet_audit_cause(audit, i)); i++) {
		printf("%s %s %s %" PRIu64 " %" PRIu64 "\n", cause->check, cause->summary, cause->remedy,
		       cause->functions, cause->findings);
		for (size_t k = 0; (range = elfvet_cause_range(cause, k)); k++)
			printf("%s 0x%" PRIx64 " 0x%" PRIx64 "\n", range->section, range->address,
			       range->address + range->size);
	}
}

static void print_results(const struct elfvet_audit *audit)
{
	static const char *const statuses[] = {"",         "not-applicable", "clean",
					       "findings", "absent",         "incomplete"};
	static const char *const severities[] = {"note", "warning", "error"};
	const struct elfvet_summary *summary = elfvet_audit_summary(audit);
	const struct elfvet_check *check;
	const struct elfvet_finding *finding;
	const struct elfvet_unchecked *range;

	printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", summary->machine, summary->code_bytes,
	       summary->checked_bytes, summary->functions, summary->incomplete_functions);
	for (size_t i = 0; (check = elfvet_audit_check(audit, i)); i++)
		printf("%s %s\n", check->name, statuses[check->status]);
	for (size_t i = 0; (finding = elfvet_audit_finding(audit, i)); i++) {
		printf("%s %s %s\n", finding->rule, severities[finding->severity], finding->message);
		puts(elfvet_finding_cause(finding)->summary);
		if (!finding->whole_file)
			printf("%s 0x%" PRIx64 " %s 0x%" PRIx64 "\n", finding->section, finding->address,
			       finding->function, finding->function_address);
	}
	for (size_t i = 0; (range = elfvet_audit_unchecked(audit, i)); i++)
		printf("%s 0x%" PRIx64 " %" PRIu64 " %s\n", range->section, range->address, range->size,
		       range->reason);
}

/* The bytes are misaligned, and gone before the results are read. */
static void audit_from_memory(const char *path)
{
	struct elfvet_audit_options options = {.size = sizeof options, .require = "bti", .threads = 3};
	enum {
		ROOM = 1 << 20
	};
	char *memory = malloc(ROOM);
	FILE *file = fopen(path, "rb");
	struct elfvet_audit *audit;

	assert(memory && file);

	size_t size = fread(memory + 1, 1, ROOM - 1, file);

	assert(elfvet_audit_memory(memory + 1, size, &options, &audit) == ELFVET_AUDIT_OK);
	fclose(file);
	free(memory);
	print_results(audit);
	print_causes(audit);
	elfvet_audit_close(audit);
}

static void expect(enum elfvet_audit_status status, const char *cause, const char *path, const void *options)
{
	struct elfvet_audit *audit;

	assert(elfvet_audit_path(path, options, &audit) == status);
	assert(strstr(elfvet_audit_message(audit), cause));
	assert(!elfvet_audit_summary(audit) == (status != ELFVET_AUDIT_OK));
	elfvet_audit_close(audit);
}

static void try_failures(const char *path, const char *foreign)
{
	const size_t size = sizeof(struct elfvet_audit_options);
	struct {
		struct elfvet_audit_options known;
		uint64_t added_later;
	} newer = {{.size = sizeof newer}, 0};
	struct elfvet_audit *audit;

	expect(ELFVET_AUDIT_OK, "", path, NULL);
	expect(ELFVET_AUDIT_OK, "", path, &newer);
	newer.added_later = 1;
	expect(ELFVET_AUDIT_BAD_OPTIONS, "newer", path, &newer);
	expect(ELFVET_AUDIT_BAD_OPTIONS, "newer", path,
	       &(struct elfvet_audit_options){.size = size, .flags = 2});
	expect(ELFVET_AUDIT_BAD_OPTIONS, "size", path, &(struct elfvet_audit_options){0});
	expect(ELFVET_AUDIT_BAD_OPTIONS, "nope", path,
	       &(struct elfvet_audit_options){.size = size, .checks = "nope"});
	expect(ELFVET_AUDIT_UNREADABLE, "No such file", "missing", NULL);
	expect(ELFVET_AUDIT_NOTHING_TO_CHECK, "riscv", foreign, NULL);
	assert(elfvet_audit_memory(NULL, 0, NULL, &audit) == ELFVET_AUDIT_UNREADABLE);
	elfvet_audit_close(audit);
	assert(!elfvet_audit_finding(NULL, 0) && !elfvet_finding_witness(NULL, 0));
	assert(!elfvet_audit_cause(NULL, 0) && !elfvet_cause_range(NULL, 0) && !elfvet_finding_cause(NULL));
	elfvet_audit_close(NULL);
}

int main(int argc, char **argv)
{
	assert(argc == 3);
	audit_from_memory(argv[1]);
	try_failures(argv[1], argv[2]);
	return 0;
}
