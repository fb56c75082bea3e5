/* Perl without its modules. usage: perl SCRIPT [ARGUMENT]... */
#define _GNU_SOURCE
#include <EXTERN.h>
#include <perl.h>

int main(int argc, char **argv, char **environment)
{
	PERL_SYS_INIT3(&argc, &argv, &environment);

	PerlInterpreter *my_perl = perl_alloc();

	perl_construct(my_perl);
	if (perl_parse(my_perl, NULL, argc, argv, NULL) == 0)
		perl_run(my_perl);
	return perl_destruct(my_perl);
}
