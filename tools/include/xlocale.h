/* conda-forge's PostgreSQL 18 includes <xlocale.h>, which glibc folded into <locale.h>. */
#include <locale.h>
