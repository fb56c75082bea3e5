/* Stack frames of many shapes, which test_stack_compilers.py builds in many ways. */
void use(void *, long);
void many(long, long, long, long, long, long, long, long, long, long, void *);
#define FIXED(name, n)                                                                                       \
	void name(void)                                                                                      \
	{                                                                                                    \
		char b[n];                                                                                   \
		use(b, n);                                                                                   \
	}
FIXED(f_1k, 1024)
FIXED(f_2k, 2048)
FIXED(f_4000, 4000)
FIXED(f_5k, 5 * 1024)
FIXED(f_20k, 20 * 1024)
FIXED(f_62k, 62 * 1024)
FIXED(f_63k5, 63 * 1024 + 512)
FIXED(f_70k, 70 * 1024)
FIXED(f_200k, 200 * 1024)
FIXED(f_1m, 1024 * 1024)
void f_alloca(long n)
{
	use(__builtin_alloca(n), n);
}
void f_alloca_small(unsigned long n)
{
	n &= 255;
	use(__builtin_alloca(n), n);
}
void f_alloca_checked(unsigned long n)
{
	if (n < 512)
		use(__builtin_alloca(n), n);
}
void f_vla(long n)
{
	char b[n];
	use(b, n);
}
void f_alloca_loop(long n, long k)
{
	while (k--)
		use(__builtin_alloca(n), n);
}
void f_alloca_const_loop(long k)
{
	while (k--) {
		use(__builtin_alloca(3000), 3000);
	}
}
void f_align64(void)
{
	_Alignas(64) char b[64];
	use(b, 64);
}
void f_align8k(void)
{
	_Alignas(8192) char b[64];
	use(b, 64);
}
void f_align128k(void)
{
	_Alignas(131072) char b[64];
	use(b, 64);
}
int f_leaf_3k(int i)
{
	volatile char b[3000];
	b[i] = 1;
	return b[i + 1];
}
int f_leaf_70k(int i)
{
	volatile char b[70 * 1024];
	b[i] = 1;
	return b[i + 1];
}
struct big {
	char c[5000];
};
void byval(struct big);
void f_byval(struct big *p)
{
	byval(*p);
	use(p, 0);
}
void f_outargs(void)
{
	char b[70 * 1024];
	many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, b);
}
void f_fixed_then_vla(long n)
{
	char a[3000];
	char b[n];
	use(a, 1);
	use(b, n);
}
#ifdef __ARM_FEATURE_SVE
void f_sve1(void)
{
	__SVInt8_t v;
	use(&v, 1);
}
#define V(i)                                                                                                 \
	__SVInt8_t v##i##0, v##i##1, v##i##2, v##i##3, v##i##4, v##i##5, v##i##6, v##i##7, v##i##8, v##i##9;
#define U(i)                                                                                                 \
	use(&v##i##0, 0);                                                                                    \
	use(&v##i##1, 0);                                                                                    \
	use(&v##i##2, 0);                                                                                    \
	use(&v##i##3, 0);                                                                                    \
	use(&v##i##4, 0);                                                                                    \
	use(&v##i##5, 0);                                                                                    \
	use(&v##i##6, 0);                                                                                    \
	use(&v##i##7, 0);                                                                                    \
	use(&v##i##8, 0);                                                                                    \
	use(&v##i##9, 0);
#define V10(i) V(i##0) V(i##1) V(i##2) V(i##3) V(i##4) V(i##5) V(i##6) V(i##7) V(i##8) V(i##9)
#define U10(i) U(i##0) U(i##1) U(i##2) U(i##3) U(i##4) U(i##5) U(i##6) U(i##7) U(i##8) U(i##9)
void f_sve20(void)
{
	V(1) V(2) U(1) U(2)
}
void f_sve300(void)
{
	V10(1) V10(2) V10(3) U10(1) U10(2) U10(3)
}
#endif
