/* By the time of its call, relay() has lost its argument. Only the call site in drive() still knows it. */
volatile int sink;

__attribute__((noipa)) void stop_here(int unused)
{
	sink++;
}

__attribute__((noipa)) void relay(int lost)
{
	if (lost % 16 != 15)
		sink++;
	else
		sink ^= lost;
	stop_here(0);
	sink++;
}

__attribute__((noipa)) void drive(int count)
{
	for (int i = 0; i < count; i++)
		relay(77);
}

int main(void)
{
	drive(1000);
}
