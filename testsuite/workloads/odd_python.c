/* As future_python, but says that it is Python 3.12, whose code objects have another size.
 *
 * cflags: -rdynamic
 */
#define PYTHON_VERSION 0x030c00f0
#include "future_python.c" // NOLINT(bugprone-suspicious-include)
