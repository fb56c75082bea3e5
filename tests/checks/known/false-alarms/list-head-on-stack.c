// While the list is empty, its first item would lie below sp. The loop never reads that one.
// Right result: abi is clean.
struct item {
	long value;
	long more[40];
	void *link;
};

long sum(void **other, int joined)
{
	void *head = &head;
	long total = 0;

	__asm__("" : : "r"(&head) : "memory");
	for (void **link = &head; joined--; link = other)
		total += ((struct item *)((char *)link - __builtin_offsetof(struct item, link)))->value;
	return total;
}
