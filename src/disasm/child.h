/* The child process that holds libLLVM, and what it says to its parent. For use inside this folder. */
#pragma once

#include <stdint.h>

/* The build defines it. libLLVM would bring a second C library into a static program. */
#ifndef IS_STATIC_PROGRAM
#define IS_STATIC_PROGRAM 0
#endif

enum {
	CHILD_NAME_SIZE = 128,
	CHILD_TEXT_SIZE = 512,
};

/* Zero-padded and terminated. */
struct child_target {
	char triple[CHILD_NAME_SIZE];
	char cpu[CHILD_NAME_SIZE];
	char features[CHILD_NAME_SIZE];
};

/* The code follows. */
struct child_request {
	struct child_target target;
	uint64_t address;
	uint64_t size;
	uint64_t unit;
};

/* One line. Its text follows; none means that the bytes are no instruction. */
struct child_reply {
	uint16_t code_size;
	uint16_t text_size;
};

/* Sent once libLLVM is loaded, and again when a request's target is set up. */
#define CHILD_READY 'R'

/* Answers requests on `socket` until it closes. Any failure ends the process. */
_Noreturn void child_serve(int socket);
