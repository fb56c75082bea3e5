#include "gpu/processor.h"

#include "base/util.h"

#define KIB 1024

/* Generation, wave size, waves, VGPRs, their granule and encoding, LDS, paired units. */
static const struct gpu_design gcn1 = {6, 64, 10, 256, 4, 4, 32 * KIB, false};
static const struct gpu_design gcn2 = {7, 64, 10, 256, 4, 4, 64 * KIB, false};
static const struct gpu_design gcn3 = {8, 64, 10, 256, 4, 4, 64 * KIB, false};
static const struct gpu_design gcn5 = {9, 64, 10, 256, 4, 4, 64 * KIB, false};
static const struct gpu_design cdna2 = {9, 64, 8, 512, 8, 8, 64 * KIB, false};
static const struct gpu_design cdna4 = {9, 64, 8, 512, 8, 8, 160 * KIB, false};
static const struct gpu_design rdna1 = {10, 32, 20, 1024, 8, 8, 64 * KIB, true};
static const struct gpu_design rdna2 = {10, 32, 16, 1024, 16, 8, 64 * KIB, true};
static const struct gpu_design rdna3 = {11, 32, 16, 1024, 16, 8, 64 * KIB, true};
static const struct gpu_design rdna3_large = {11, 32, 16, 1536, 24, 8, 64 * KIB, true};
static const struct gpu_design rdna4 = {12, 32, 16, 1536, 24, 8, 64 * KIB, true};
static const struct gpu_design gfx13 = {13, 32, 16, 1536, 24, 8, 64 * KIB, true};
static const struct gpu_design gfx125 = {12, 32, 16, 1024, 16, 16, 320 * KIB, false};

/* Name, design, family, machine, xnack, sramecc. LLVM has dropped gfx940 and gfx941; ROCm 6 ships them. */
static const struct gpu_processor processors[] = {
	{"gfx600", &gcn1, NULL, 0x20, false, false},
	{"gfx601", &gcn1, NULL, 0x21, false, false},
	{"gfx602", &gcn1, NULL, 0x3a, false, false},
	{"gfx700", &gcn2, NULL, 0x22, false, false},
	{"gfx701", &gcn2, NULL, 0x23, false, false},
	{"gfx702", &gcn2, NULL, 0x24, false, false},
	{"gfx703", &gcn2, NULL, 0x25, false, false},
	{"gfx704", &gcn2, NULL, 0x26, false, false},
	{"gfx705", &gcn2, NULL, 0x3b, false, false},
	{"gfx801", &gcn3, NULL, 0x28, true, false},
	{"gfx802", &gcn3, NULL, 0x29, false, false},
	{"gfx803", &gcn3, NULL, 0x2a, false, false},
	{"gfx805", &gcn3, NULL, 0x3c, false, false},
	{"gfx810", &gcn3, NULL, 0x2b, true, false},
	{"gfx900", &gcn5, "gfx9-generic", 0x2c, true, false},
	{"gfx902", &gcn5, "gfx9-generic", 0x2d, true, false},
	{"gfx904", &gcn5, "gfx9-generic", 0x2e, true, false},
	{"gfx906", &gcn5, "gfx9-generic", 0x2f, true, true},
	{"gfx908", &gcn5, NULL, 0x30, true, true},
	{"gfx909", &gcn5, "gfx9-generic", 0x31, true, false},
	{"gfx90a", &cdna2, NULL, 0x3f, true, true},
	{"gfx90c", &gcn5, "gfx9-generic", 0x32, true, false},
	{"gfx940", &cdna2, NULL, 0x40, true, true},
	{"gfx941", &cdna2, NULL, 0x4b, true, true},
	{"gfx942", &cdna2, "gfx9-4-generic", 0x4c, true, true},
	{"gfx950", &cdna4, "gfx9-4-generic", 0x4f, true, true},
	{"gfx1010", &rdna1, "gfx10-1-generic", 0x33, true, false},
	{"gfx1011", &rdna1, "gfx10-1-generic", 0x34, true, false},
	{"gfx1012", &rdna1, "gfx10-1-generic", 0x35, true, false},
	{"gfx1013", &rdna1, "gfx10-1-generic", 0x42, true, false},
	{"gfx1030", &rdna2, "gfx10-3-generic", 0x36, false, false},
	{"gfx1031", &rdna2, "gfx10-3-generic", 0x37, false, false},
	{"gfx1032", &rdna2, "gfx10-3-generic", 0x38, false, false},
	{"gfx1033", &rdna2, "gfx10-3-generic", 0x39, false, false},
	{"gfx1034", &rdna2, "gfx10-3-generic", 0x3e, false, false},
	{"gfx1035", &rdna2, "gfx10-3-generic", 0x3d, false, false},
	{"gfx1036", &rdna2, "gfx10-3-generic", 0x45, false, false},
	{"gfx1100", &rdna3_large, "gfx11-generic", 0x41, false, false},
	{"gfx1101", &rdna3_large, "gfx11-generic", 0x46, false, false},
	{"gfx1102", &rdna3, "gfx11-generic", 0x47, false, false},
	{"gfx1103", &rdna3, "gfx11-generic", 0x44, false, false},
	{"gfx1150", &rdna3, "gfx11-generic", 0x43, false, false},
	{"gfx1151", &rdna3_large, "gfx11-generic", 0x4a, false, false},
	{"gfx1152", &rdna3, "gfx11-generic", 0x55, false, false},
	{"gfx1153", &rdna3, "gfx11-generic", 0x58, false, false},
	{"gfx1154", &rdna3, "gfx11-generic", 0x57, false, false},
	{"gfx1170", &rdna3, "gfx11-7-generic", 0x5d, false, false},
	{"gfx1171", &rdna3, "gfx11-7-generic", 0x5e, false, false},
	{"gfx1172", &rdna3, "gfx11-7-generic", 0x5c, false, false},
	{"gfx1200", &rdna4, "gfx12-generic", 0x48, false, false},
	{"gfx1201", &rdna4, "gfx12-generic", 0x4e, false, false},
	{"gfx1250", &gfx125, "gfx12-5-generic", 0x49, true, true},
	{"gfx1251", &gfx125, "gfx12-5-generic", 0x5a, true, true},
	{"gfx1310", &gfx13, "gfx13-generic", 0x50, false, false},
	{"gfx9-generic", &gcn5, NULL, 0x51, true, false},
	{"gfx9-4-generic", &cdna2, NULL, 0x5f, true, true},
	{"gfx10-1-generic", &rdna1, NULL, 0x52, true, false},
	{"gfx10-3-generic", &rdna2, NULL, 0x53, false, false},
	{"gfx11-generic", &rdna3, NULL, 0x54, false, false},
	{"gfx11-7-generic", &rdna3, NULL, 0x62, false, false},
	{"gfx12-generic", &rdna4, NULL, 0x59, false, false},
	{"gfx12-5-generic", &gfx125, NULL, 0x5b, true, true},
	{"gfx13-generic", &gfx13, NULL, 0x63, false, false},
};

const struct gpu_processor *gpu_processor_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(processors); i++)
		if (strcmp(processors[i].name, name) == 0)
			return &processors[i];
	return NULL;
}

const struct gpu_processor *gpu_processor_of_machine(unsigned machine)
{
	for (size_t i = 0; i < ARRAY_LENGTH(processors); i++)
		if (processors[i].machine == machine)
			return &processors[i];
	return NULL;
}
