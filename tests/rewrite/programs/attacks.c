/* With "return" it overwrites its own return address, and with "jump" it calls past a function's first word.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void hijacked(void)
{
	puts("hijacked");
	exit(0);
}

/* It does the same when it is entered past its pad. */
void gadget(void (*next)(void));
__asm__(".text\n.type gadget, %function\ngadget: bti c\nnop\nmov x16, x0\nbr x16\n.size gadget, . - gadget");

static void (*volatile pointer)(void (*)(void)) = gadget;
static volatile long past_pad = 4;

__attribute__((noinline)) static void overwrite(void *volatile *frame)
{
	frame[1] = hijacked;
}

__attribute__((noinline)) int victim(int attacked)
{
	if (attacked)
		overwrite(__builtin_frame_address(0));
	return puts("returning") + 1;
}

int main(int argc, char **argv)
{
	const char *attack = argc > 1 ? argv[1] : "";

	if (strcmp(attack, "jump") == 0)
		((void (*)(void (*)(void)))((char *)pointer + past_pad))(hijacked);
	victim(strcmp(attack, "return") == 0);
	return 0;
}
