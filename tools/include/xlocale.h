/*
 * conda-forge's PostgreSQL 18 includes <xlocale.h>, which glibc folded into <locale.h>.
 * macOS has the real one, which this file must not hide.
 */
#if __has_include_next(<xlocale.h>)
#include_next <xlocale.h>
#else
#include <locale.h>
#endif
