/* Runs GMP's assembly on numbers of several sizes, since its loops have an entry for each remainder. */
#include <stdio.h>

#include <gmp.h>

static void calculate(gmp_randstate_t random, unsigned limbs)
{
	mpz_t a, b, product, result, rest;

	mpz_inits(a, b, product, result, rest, NULL);
	mpz_urandomb(a, random, 64 * limbs);
	mpz_urandomb(b, random, 48 * limbs);
	mpz_setbit(b, 0);
	mpz_mul(product, a, b);
	mpz_mul(result, a, a);
	mpz_tdiv_qr(result, rest, result, b);
	mpz_divexact(result, product, b);
	mpz_addmul_ui(result, a, 12345);
	mpz_submul_ui(result, b, 77);
	mpz_mul_2exp(result, result, 13);
	mpz_xor(result, result, a);
	mpz_sqrtrem(result, rest, product);
	mpz_gcd(result, a, b);
	mpz_powm_ui(result, a, 65537, b);
	gmp_printf("%Zd %lu %lu\n", result, mpz_popcount(a), mpz_fdiv_ui(a, 1000003));
	mpz_clears(a, b, product, result, rest, NULL);
}

int main(void)
{
	gmp_randstate_t random;

	gmp_randinit_lc_2exp_size(random, 64);
	for (unsigned limbs = 1; limbs <= 9; limbs++)
		calculate(random, limbs);
	calculate(random, 40);
	calculate(random, 110);
	return 0;
}
