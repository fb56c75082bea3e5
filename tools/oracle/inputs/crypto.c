/* Runs OpenSSL's assembly for digests, ciphers, big numbers and curves. */
#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>
#include <stdlib.h>

static unsigned char input[1500];
static unsigned char output[sizeof input + EVP_MAX_BLOCK_LENGTH];

static void require(int succeeded)
{
	if (!succeeded)
		exit(1);
}

static void digest(const char *name)
{
	require(EVP_Q_digest(NULL, name, NULL, input, sizeof input, output, NULL));
}

static void encrypt(const char *name)
{
	const unsigned char key[EVP_MAX_KEY_LENGTH] = {1};
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	int size;

	require(EVP_EncryptInit(context, EVP_CIPHER_fetch(NULL, name, NULL), key, input));
	require(EVP_EncryptUpdate(context, output, &size, input, sizeof input));
	require(EVP_EncryptFinal(context, output, &size));
	EVP_CIPHER_CTX_free(context);
}

static void exponentiate(int bits)
{
	BIGNUM *modulus = BN_new();
	BIGNUM *number = BN_new();

	require(BN_set_bit(modulus, bits - 1) && BN_add_word(modulus, 12345) && BN_set_word(number, 65537));
	require(BN_mod_exp_mont_consttime(BN_new(), number, number, modulus, BN_CTX_new(), NULL));
}

static void multiply_point(void)
{
	EC_GROUP *group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
	EC_POINT *point = EC_POINT_new(group);
	BIGNUM *scalar = BN_new();

	require(BN_set_word(scalar, 987654321) && EC_POINT_mul(group, point, scalar, NULL, NULL, NULL));
	require(EC_POINT_add(group, point, point, point, NULL));
	require(EC_POINT_point2oct(group, point, POINT_CONVERSION_COMPRESSED, output, sizeof output, NULL) >
		0);
}

int main(void)
{
	static const char *const digests[] = {"MD5", "SHA1", "SHA256", "SHA512", "SHA3-256", "SM3"};
	static const char *const ciphers[] = {"AES-128-CBC",       "AES-256-CTR", "AES-128-GCM",
					      "AES-128-XTS",       "AES-128-OCB", "CAMELLIA-128-CBC",
					      "ChaCha20-Poly1305", "SM4-CTR"};

	require(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL));
	for (size_t i = 0; i < sizeof digests / sizeof *digests; i++)
		digest(digests[i]);
	for (size_t i = 0; i < sizeof ciphers / sizeof *ciphers; i++)
		encrypt(ciphers[i]);
	exponentiate(384);
	exponentiate(2048);
	multiply_point();
	return 0;
}
