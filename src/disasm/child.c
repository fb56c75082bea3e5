#include "disasm/child.h"

#include "base/util.h"
#include "isa/abi.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	NEWEST_LLVM = 40,
	OLDEST_LLVM = 14,
	OPTION_HEX_IMMEDIATES = 2,
};

typedef const char *symbol_lookup(void *info, uint64_t value, uint64_t *type, uint64_t address,
				  const char **name);

/* The part of <llvm-c/Disassembler.h> that is used; building needs no LLVM headers. */
struct llvm {
	void *(*create)(const char *triple, const char *cpu, const char *features, void *info, int tag,
			void *operand_info, symbol_lookup *lookup);
	int (*set_options)(void *context, uint64_t options);
	size_t (*decode)(void *context, const uint8_t *bytes, uint64_t size, uint64_t address, char *text,
			 size_t text_size);
	void (*dispose)(void *context);

	struct child_target target;
	void *context; /* for `target` */
};

/* Global, because a signal handler must find it. Only the child process sets it. */
static FILE *replies;

/* LLVM crashes in its own code, never inside stdio, so the lines before the crash can be sent. */
static void leave(void)
{
	fflush(replies);
	_exit(0);
}

static void leave_on_signal(int number)
{
	(void)number;
	leave();
}

/* The parent's signal handlers, exit handlers and buffered output must not act a second time. */
static void detach_from_parent(void)
{
	static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
	struct sigaction on_crash = {.sa_handler = leave_on_signal};
	int nowhere = open("/dev/null", O_WRONLY);

	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	for (size_t i = 0; i < ARRAY_LENGTH(crashes); i++)
		sigaction(crashes[i], &on_crash, NULL);
	atexit(leave);
}

/*
 * Linking libLLVM would make every user install 120 MB. Its soname holds the release, and the dynamic loader
 * cannot list what it would find, so each release is asked for.
 */
static void *open_library(void)
{
	const char *chosen = getenv("ELFVET_LIBLLVM");
	char name[CHILD_NAME_SIZE];

	if (chosen && chosen[0])
		return dlopen(chosen, RTLD_LAZY);
	for (int release = NEWEST_LLVM; release >= OLDEST_LLVM; release--) {
		/* The soname changed its form in release 18. */
		snprintf(name, sizeof name, release >= 18 ? "libLLVM.so.%d.1" : "libLLVM-%d.so", release);

		void *library = dlopen(name, RTLD_LAZY);

		if (library)
			return library;
	}
	return dlopen("libLLVM.so", RTLD_LAZY);
}

static void register_backend(void *library, const char *backend)
{
	static const char *const parts[] = {"TargetInfo", "TargetMC", "Disassembler"};
	char name[CHILD_NAME_SIZE];

	for (size_t part = 0; part < ARRAY_LENGTH(parts); part++) {
		snprintf(name, sizeof name, "LLVMInitialize%s%s", backend, parts[part]);

		void (*initialise)(void) = dlsym(library, name);

		if (initialise)
			initialise();
	}
}

static void register_machines(void *library)
{
	for (unsigned machine = abi_next_machine(0); machine; machine = abi_next_machine(machine)) {
		const char *backend = abi_find(machine)->llvm.backend;

		if (backend)
			register_backend(library, backend);
	}
}

static bool load_llvm(struct llvm *llvm)
{
	void *library = IS_STATIC_PROGRAM ? NULL : open_library();

	if (!library)
		return false;
	register_machines(library);
	llvm->create = dlsym(library, "LLVMCreateDisasmCPUFeatures");
	llvm->set_options = dlsym(library, "LLVMSetDisasmOptions");
	llvm->decode = dlsym(library, "LLVMDisasmInstruction");
	llvm->dispose = dlsym(library, "LLVMDisasmDispose");
	return llvm->create && llvm->set_options && llvm->decode && llvm->dispose;
}

/* Knows no symbol, but its presence makes LLVM print the targets of branches as addresses. */
static const char *no_symbol(void *info, uint64_t value, uint64_t *type, uint64_t address, const char **name)
{
	(void)info;
	(void)value;
	(void)address;
	*type = 0;
	*name = NULL;
	return NULL;
}

static bool select_target(struct llvm *llvm, const struct child_target *target)
{
	if (llvm->context && memcmp(&llvm->target, target, sizeof *target) == 0)
		return true;
	if (llvm->context)
		llvm->dispose(llvm->context);
	llvm->target = *target;
	llvm->context = llvm->create(target->triple, target->cpu, target->features, NULL, 0, NULL, no_symbol);
	if (llvm->context)
		llvm->set_options(llvm->context, OPTION_HEX_IMMEDIATES);
	return llvm->context != NULL;
}

/* Drops the indent and turns tabs and line breaks into spaces. */
static const char *tidy(char *text)
{
	size_t length = 0;

	for (; text[length]; length++)
		if (text[length] == '\t' || text[length] == '\n')
			text[length] = ' ';
	while (length && text[length - 1] == ' ')
		text[--length] = '\0';
	return text + strspn(text, " ");
}

static void send_lines(const struct llvm *llvm, const struct child_request *request, const uint8_t *code)
{
	char buffer[CHILD_TEXT_SIZE];

	for (uint64_t offset = 0; offset < request->size;) {
		uint64_t left = request->size - offset;
		size_t size = llvm->decode(llvm->context, code + offset, left, request->address + offset,
					   buffer, sizeof buffer);
		const char *text = size ? tidy(buffer) : "";
		struct child_reply reply = {MIN(size ? size : request->unit, left), strlen(text)};

		fwrite(&reply, sizeof reply, 1, replies);
		fputs(text, replies);
		offset += reply.code_size;
	}
}

static bool answer(struct llvm *llvm, FILE *requests)
{
	struct child_request request;

	if (fread(&request, sizeof request, 1, requests) != 1)
		return false;

	uint8_t *code = malloc(request.size);
	bool ready = code && fread(code, 1, request.size, requests) == request.size &&
		     select_target(llvm, &request.target);

	if (ready) {
		fputc(CHILD_READY, replies);
		send_lines(llvm, &request, code);
	}
	free(code);
	return ready;
}

void child_serve(int socket)
{
	FILE *requests = fdopen(socket, "r");
	struct llvm llvm = {0};

	replies = fdopen(socket, "w");
	if (!requests || !replies)
		_exit(1);
	detach_from_parent();
	if (load_llvm(&llvm)) {
		fputc(CHILD_READY, replies);
		while (fflush(replies) == 0 && answer(&llvm, requests))
			continue;
	}
	_exit(0);
}
