// A program with GPU code, laid out as Clang does it. The assembler must find "bundle.bin".
#include <cstdio>

asm(".section .hip_fatbin, \"a\"\n"
    ".balign 4096\n"
    "bundle: .incbin \"bundle.bin\"\n"
    ".section .hipFatBinSegment, \"aw\"\n"
    ".balign 8\n"
    "wrapper: .long 0x48495046, 1\n"
    ".quad bundle, 0\n"
    ".text");

extern "C" __attribute__((visibility("hidden"))) struct {
	int magic, version;
	const char *bundle;
} wrapper;

__attribute__((constructor)) static void show_bundle()
{
	printf("%.24s\n", wrapper.bundle);
}
