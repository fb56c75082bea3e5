#include "discover/callee_names.h"

#include "base/util.h"

#include <ctype.h>
#include <stdlib.h>

/* In strcmp() order. */
static const char *const never_returning[] = {
	"Perl_croak",
	"Py_FatalError",
	"_Exit",
	"_Py_FatalErrorFunc",
	"_Unwind_Resume",
	"_ZNSt3__122__libcpp_verbose_abortEPKcz",
	"_ZSt10unexpectedv",
	"_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
	"_ZSt21__glibcxx_assert_failPKciS0_S0_",
	"_ZSt9terminatev",
	"__assert",
	"__assert2",
	"__assert_fail",
	"__assert_perror_fail",
	"__chk_fail",
	"__cxa_bad_cast",
	"__cxa_bad_typeid",
	"__cxa_call_terminate",
	"__cxa_call_unexpected",
	"__cxa_deleted_virtual",
	"__cxa_pure_virtual",
	"__cxa_rethrow",
	"__cxa_throw",
	"__cxa_throw_bad_array_new_length",
	"__fortify_fail",
	"__fortify_panic",
	"__gnat_raise_exception",
	"__libc_fatal",
	"__libc_start_main",
	"__longjmp_chk",
	"__module_put_and_kthread_exit",
	"__pthread_unwind_next",
	"__stack_chk_fail",
	"__stack_chk_fail_local",
	"__ubsan_handle_builtin_unreachable",
	"__ubsan_handle_missing_return",
	"_exit",
	"_gfortran_error_stop_numeric",
	"_gfortran_error_stop_string",
	"_gfortran_os_error_at",
	"_gfortran_runtime_error",
	"_gfortran_runtime_error_at",
	"_gfortran_stop_numeric",
	"_gfortran_stop_string",
	"_longjmp",
	"abort",
	"err",
	"errx",
	"exit",
	"fortify_panic",
	"g_assertion_message_expr",
	"kthread_complete_and_exit",
	"kthread_exit",
	"log_assert_failed",
	"log_assert_failed_unreachable",
	"longjmp",
	"make_task_dead",
	"pthread_exit",
	"quick_exit",
	"siglongjmp",
	"thrd_exit",
	"verr",
	"verrx",
};

static int compare_name(const void *name, const void *listed)
{
	return strcmp(name, *(const char *const *)listed);
}

/* std::__throw_length_error() and its kin, in libstdc++ and libc++. */
static bool is_throw_helper(const char *name)
{
	bool is_in_std = string_starts_with(name, "_ZSt") || string_starts_with(name, "_ZNSt") ||
			 string_starts_with(name, "_ZNKSt");
	const char *helper = is_in_std ? strstr(name, "__throw_") : NULL;

	return helper && isdigit((unsigned char)helper[-1]);
}

bool callee_name_never_returns(const char *name)
{
	if (bsearch(name, never_returning, ARRAY_LENGTH(never_returning), sizeof *never_returning,
		    compare_name))
		return true;
	if (name[0] != '_')
		return false;
	if (string_starts_with(name, "__asan_report_"))
		return !strstr(name, "_noabort") && (strstr(name, "load") || strstr(name, "store"));
	if (string_starts_with(name, "__ubsan_handle_"))
		return strstr(name, "_abort") && !strstr(name, "dynamic_type");
	return string_starts_with(name, "__gnat_rcheck_") || is_throw_helper(name);
}

bool callee_name_returns_twice(const char *name)
{
	while (*name == '_')
		name++;
	return strcmp(name, "setjmp") == 0 || strcmp(name, "sigsetjmp") == 0 ||
	       strcmp(name, "getcontext") == 0;
}
