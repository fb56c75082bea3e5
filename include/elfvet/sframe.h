/*
 * Walks stacks, by SFrame tables of versions 1 to 3 and by .eh_frame, for x86-64, AArch64 and s390x in
 * either byte order. Needs only the C library: pkg-config elfvet-sframe. The same functions are in
 * libelfvet.
 *
 * Functions marked "signal-safe" allocate nothing, take no lock and leave errno alone, and any number
 * of threads may call them at once. Functions that return int give 0 or an elfvet_sframe_status.
 */
#ifndef ELFVET_SFRAME_H
#define ELFVET_SFRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum elfvet_sframe_status {
	ELFVET_SFRAME_OK = 0,
	ELFVET_SFRAME_NO_MEMORY = -1,
	ELFVET_SFRAME_NOT_SFRAME = -2,
	ELFVET_SFRAME_UNSUPPORTED = -3, /* a version, flag, machine or record type that is not known */
	ELFVET_SFRAME_DAMAGED = -4,
	ELFVET_SFRAME_TOO_SPARSE = -5, /* the functions lie too far apart for an index */

	/* Why a walk ends. */
	ELFVET_SFRAME_OUTERMOST = -6,   /* there is no caller: the trace is complete */
	ELFVET_SFRAME_NO_ROW = -7,      /* no table describes the frame */
	ELFVET_SFRAME_NO_REGISTER = -8, /* the row needs a register whose value is not known */
	ELFVET_SFRAME_UNREADABLE = -9,  /* memory could not be read */
	ELFVET_SFRAME_BAD_STACK = -10,  /* the caller's frame would not lie above this one */
	ELFVET_SFRAME_GUESSED = -11,    /* however it ended, a frame on the way was guessed */

	ELFVET_SFRAME_NOT_ELF = -12,  /* not a program or a shared library */
	ELFVET_SFRAME_NO_TABLE = -13, /* the file has no table that can be read */
};

/* Constant text for any status. Signal-safe. */
const char *elfvet_sframe_status_text(int status);

/* Tables */

struct elfvet_sframe;

/* How to recover a value, from the `offset` and `register` of the same name in the row. */
enum elfvet_sframe_rule {
	ELFVET_SFRAME_RULE_UNCHANGED = 0,   /* still in the frame pointer, or in the link register */
	ELFVET_SFRAME_RULE_UNDEFINED = 1,   /* all three rules of an outermost frame */
	ELFVET_SFRAME_RULE_AT_CFA = 2,      /* *(CFA + offset) */
	ELFVET_SFRAME_RULE_CFA = 3,         /* CFA + offset */
	ELFVET_SFRAME_RULE_AT_REGISTER = 4, /* *(register + offset) */
	ELFVET_SFRAME_RULE_REGISTER = 5,    /* register + offset */
};

/*
 * The canonical frame address (CFA), return address (ra) and caller's frame pointer (fp) at one
 * instruction. Fields that a rule does not use are zero. Registers have their DWARF numbers:
 *
 *              stack pointer   frame pointer   link register
 *     x86-64   7               6
 *     AArch64  31              29              30
 *     s390x    15              11              14
 */
struct elfvet_sframe_row {
	int32_t cfa_offset;
	int32_t ra_offset;
	int32_t fp_offset;
	uint16_t cfa_register;
	uint16_t ra_register;
	uint16_t fp_register;
	uint8_t cfa_rule; /* REGISTER, AT_REGISTER or UNDEFINED */
	uint8_t ra_rule;
	uint8_t fp_rule;
	bool ra_signed;    /* AArch64: the return address carries a signature */
	bool b_key;        /* and that was made with the B key */
	bool signal_frame; /* the caller was interrupted, and did not call */
	uint32_t reserved[2];
};

/*
 * Opens the `size` bytes of a .sframe section that is loaded at `address`; lookups then take
 * addresses of the same kind, link-time or run-time. The bytes need no alignment, are not copied,
 * and must stay unchanged until the table is closed. Every record is validated here, so that no
 * lookup can leave them. The section may be empty or unsorted, or hold several tables end to end.
 * A PT_GNU_SFRAME segment will do too: what follows its tables is ignored. On failure *table is NULL.
 */
int elfvet_sframe_open(const void *data, size_t size, uint64_t address, struct elfvet_sframe **table);

/*
 * Makes a table from the `size` bytes of a whole 64-bit ELF file: a program, a library or an image of the
 * vDSO. It has the file's SFrame rows, and those of .eh_frame for all other code. Lookups take link-time
 * addresses plus `bias`, which is the dlpi_addr of a loaded module. The bytes need no alignment, are not
 * copied, and must stay unchanged until the table is closed. On failure *table is NULL.
 *
 * A step follows every row of .eh_frame. elfvet_sframe_find() gives only those that its struct can express.
 */
int elfvet_sframe_open_elf(const void *file, size_t size, uint64_t bias, struct elfvet_sframe **table);

/*
 * Makes lookups of SFrame rows take constant time, for about a fifth of the code's size on x86-64 and a
 * fifteenth on AArch64. Their results stay the same, and they may go on meanwhile; another call of this
 * function may not. After a failure the table still works, in place.
 */
int elfvet_sframe_build_index(struct elfvet_sframe *table);

/*
 * Gives the row of the instruction at `pc`, or returns false and leaves `row` alone. For a return
 * address pass `pc - 1`, since the call may end its function. Signal-safe.
 */
bool elfvet_sframe_find(const struct elfvet_sframe *table, uint64_t pc, struct elfvet_sframe_row *row);

/* NULL is allowed. */
void elfvet_sframe_close(struct elfvet_sframe *table);

/* One step, in any process or core file */

/* Zero it, then set pc, sp, fp and, except on x86-64, lr. */
struct elfvet_sframe_frame {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;
	uint64_t lr; /* the link register; a step sets it to 0, which means unknown */
	/* Optional: all registers by DWARF number, which a few rows need. A step clears both. */
	const uint64_t *registers;
	uint32_t register_count;
	bool after_call; /* `pc` is a return address; a step sets this */
	/*
	 * The bits of a return address that hold its signature, as NT_ARM_PAC_MASK gives them. 0 stands
	 * for all above the 48th.
	 */
	uint64_t signature_mask;
	uint64_t reserved[4];
};

/* Reads the 64-bit word at `address` of the walked process, as a number. False if it cannot. */
typedef bool elfvet_sframe_read_fn(void *context, uint64_t address, uint64_t *value);

/*
 * Turns `frame` into its caller's, with any signature stripped from the new `pc`. Otherwise leaves it
 * alone and says why the walk ends. Signal-safe if `read` is.
 */
int elfvet_sframe_step(const struct elfvet_sframe *table, struct elfvet_sframe_frame *frame,
		       elfvet_sframe_read_fn *read, void *context);

/* Registers by DWARF number. AArch64's 46 is the length of an SVE vector, in units of 8 bytes. */
struct elfvet_sframe_registers {
	uint64_t known; /* bit N says that values[N] holds register N */
	uint64_t values[64];
};

/*
 * The same, but also turns `registers` into the caller's, as far as .eh_frame tells. It is slower, and
 * passes the rare frames for which the other gives ELFVET_SFRAME_NO_REGISTER, such as a lazy call's in the
 * dynamic loader. Use it from the first frame on.
 */
int elfvet_sframe_step_registers(const struct elfvet_sframe *table, struct elfvet_sframe_frame *frame,
				 struct elfvet_sframe_registers *registers, elfvet_sframe_read_fn *read,
				 void *context);

/* The running process. These functions exist on x86-64 and little-endian AArch64 Linux. */

struct elfvet_sframe_process;

/*
 * Lists the modules that are loaded now, the vDSO among them. A frame is walked by SFrame if that has a row
 * for it, and otherwise by .eh_frame. The tables of modules that could be unloaded are copied.
 */
int elfvet_sframe_process_open(struct elfvet_sframe_process **process);

/*
 * Lists the modules again. Call it after dlopen() and after dlclose(), from any thread, but not from a
 * signal handler. Other threads may walk and update meanwhile. It waits for the walks that are under way.
 * After a failure the old list stays in use.
 *
 * Until this call, a new module is walked more slowly, and only with glibc 2.35 or later. One that has
 * taken the place of an unloaded module may get wrong frames.
 */
int elfvet_sframe_process_update(struct elfvet_sframe_process *process);

/* No walk or update may be under way. NULL is allowed. */
void elfvet_sframe_process_close(struct elfvet_sframe_process *process);

/*
 * Like backtrace(3): stores up to `capacity` return addresses, the first in the calling function,
 * and gives their number. It passes through signal handlers. Where no table describes a frame, it guesses
 * the caller from the frame pointer, if that leads up the stack to an address that follows a call.
 *
 * Unless `end` is NULL it receives ELFVET_SFRAME_GUESSED if any frame was guessed, and otherwise why the
 * walk ended: ELFVET_SFRAME_OUTERMOST for a complete trace, 0 if the room ran out.
 *
 * A wrong table or a damaged stack ends the trace and not the process. A walk needs 4 KiB of stack,
 * if the program is linked with -z now. Signal-safe.
 */
size_t elfvet_sframe_backtrace(const struct elfvet_sframe_process *process, void **addresses, size_t capacity,
			       int *end);

/*
 * The same for the code that a signal interrupted, starting with its very instruction. `ucontext` is
 * the third argument of a SA_SIGINFO handler. Signal-safe.
 */
size_t elfvet_sframe_backtrace_context(const struct elfvet_sframe_process *process, const void *ucontext,
				       void **addresses, size_t capacity, int *end);

enum elfvet_sframe_mark {
	ELFVET_SFRAME_MARK_NONE = 0,        /* a return address, as a table gave it */
	ELFVET_SFRAME_MARK_INTERRUPTED = 1, /* the instruction that a signal interrupted */
	/* A return address that the frame pointer led to. Frames may be missing before it. */
	ELFVET_SFRAME_MARK_GUESSED = 2,
};

/*
 * The same, with a mark for each address in `marks`, which has room for `capacity`. Since those tell of
 * guesses, `end` always says why the walk ended. Signal-safe.
 */
size_t elfvet_sframe_backtrace_marked(const struct elfvet_sframe_process *process, const void *ucontext,
				      void **addresses, uint8_t *marks, size_t capacity, int *end);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
