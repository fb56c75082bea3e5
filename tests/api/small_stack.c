/* Audits a file on a thread with the stack that audit.h asks for, and prints how many functions it has. */
#include <elfvet/audit.h>

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>

static void *audit_file(void *path)
{
	struct elfvet_audit_options options = {.size = sizeof options};
	struct elfvet_audit *audit;

	if (elfvet_audit_path(path, &options, &audit) == ELFVET_AUDIT_OK)
		printf("%" PRIu64 "\n", elfvet_audit_summary(audit)->functions);
	elfvet_audit_close(audit);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	return argc != 2 || pthread_attr_init(&attributes) ||
	       pthread_attr_setstacksize(&attributes, MAX(64 << 10, PTHREAD_STACK_MIN)) ||
	       pthread_create(&thread, &attributes, audit_file, argv[1]) || pthread_join(thread, NULL);
}
