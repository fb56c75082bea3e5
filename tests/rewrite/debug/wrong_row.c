/* A hot function with a wrong unwind row, so that the audit has a finding in its copy. */
volatile int sink;

__attribute__((noinline)) void misdescribed(int i)
{
	if (i % 16 == 15) {
		sink ^= i;
		return;
	}
	__asm__ volatile(".cfi_adjust_cfa_offset 64");
	sink = i; /* wrong */
	__asm__ volatile(".cfi_adjust_cfa_offset -64");
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		misdescribed(i);
}
