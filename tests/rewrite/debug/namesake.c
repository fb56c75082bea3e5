/* Linked before crash.c, so that a search of all units would find this variable first. */
static volatile int file_level = 7;

int read_namesake(void)
{
	return file_level;
}
