#include "disasm/disasm.h"

#include "disasm/child.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each crash costs a new process, so a run gives up after this many. */
enum {
	MOST_CRASHES = 16
};

/* What is left of one call to disasm_run(). */
struct job {
	const struct disasm_target *target;
	struct span code;
	uint64_t address;
	disasm_visitor *visit;
	void *context;
};

void disasm_stop(struct disassembler *disassembler)
{
	if (disassembler->replies)
		fclose(disassembler->replies);
	if (disassembler->child > 0) {
		kill(disassembler->child, SIGKILL);
		waitpid(disassembler->child, NULL, 0);
	}
	*disassembler = (struct disassembler){0};
}

bool disasm_start(struct disassembler *disassembler, struct error *error)
{
	int ends[2];

	if (disassembler->child)
		return true;
	if (IS_STATIC_PROGRAM)
		return error_set(error,
				 "disassembly needs libLLVM, which this static build of elfvet cannot load: "
				 "use a build from source or from the Debian package");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set(error, "cannot start the disassembler: %m");
	disassembler->child = fork();
	if (disassembler->child == 0) {
		close(ends[0]);
		child_serve(ends[1]);
	}
	close(ends[1]);
	disassembler->replies = fdopen(ends[0], "r");

	if (disassembler->child < 0 || !disassembler->replies)
		error_set(error, "cannot start the disassembler: %m");
	else if (fgetc(disassembler->replies) != CHILD_READY)
		error_set(error, "disassembly needs libLLVM, which could not be loaded: install it (Debian: "
				 "libllvm22, Fedora: llvm-libs), or set ELFVET_LIBLLVM to its path");
	else
		return true;
	disasm_stop(disassembler);
	return false;
}

static bool send_all(const struct disassembler *disassembler, struct span bytes)
{
	while (bytes.size) {
		ssize_t sent = send(fileno(disassembler->replies), bytes.data, bytes.size, MSG_NOSIGNAL);

		if (sent < 0)
			return false;
		bytes = span_slice(bytes, sent, bytes.size - sent);
	}
	return true;
}

static bool send_request(const struct disassembler *disassembler, const struct job *job)
{
	struct child_request request = {
		.address = job->address,
		.size = job->code.size,
		.unit = job->target->unit,
	};

	snprintf(request.target.triple, CHILD_NAME_SIZE, "%s", job->target->triple);
	snprintf(request.target.cpu, CHILD_NAME_SIZE, "%s", job->target->cpu);
	snprintf(request.target.features, CHILD_NAME_SIZE, "%s", job->target->features);
	return send_all(disassembler, (struct span){(const uint8_t *)&request, sizeof request}) &&
	       send_all(disassembler, job->code) && fgetc(disassembler->replies) == CHILD_READY;
}

static void visit_line(struct job *job, size_t size, const char *text)
{
	struct disasm_line line = {job->address, span_slice(job->code, 0, size), text};

	job->visit(job->context, &line);
	job->address += size;
	job->code = span_slice(job->code, size, job->code.size - size);
}

/* False if the child died first. */
static bool receive_lines(FILE *replies, struct job *job)
{
	struct child_reply reply;
	char text[CHILD_TEXT_SIZE];

	while (job->code.size) {
		if (fread(&reply, sizeof reply, 1, replies) != 1 || reply.code_size == 0 ||
		    reply.code_size > job->code.size || reply.text_size >= sizeof text ||
		    fread(text, 1, reply.text_size, replies) != reply.text_size)
			return false;
		text[reply.text_size] = '\0';
		visit_line(job, reply.code_size, reply.text_size ? text : NULL);
	}
	return true;
}

bool disasm_run(struct disassembler *disassembler, const struct disasm_target *target, struct span code,
		uint64_t address, disasm_visitor *visit, void *context, struct error *error)
{
	struct job job = {target, code, address, visit, context};

	for (unsigned crashes = 0; job.code.size; crashes++) {
		if (crashes == MOST_CRASHES)
			return error_set(error, "libLLVM keeps crashing on the bytes before 0x%" PRIx64,
					 job.address);
		if (!disasm_start(disassembler, error))
			return false;
		if (!send_request(disassembler, &job)) {
			disasm_stop(disassembler);
			return error_set(error, "the installed libLLVM cannot disassemble code for %s",
					 target->cpu[0] ? target->cpu : target->triple);
		}
		if (!receive_lines(disassembler->replies, &job)) {
			disasm_stop(disassembler);
			visit_line(&job, MIN(target->unit, job.code.size), NULL);
		}
	}
	return true;
}
