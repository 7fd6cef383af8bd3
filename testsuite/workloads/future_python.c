/* Says that it is a Python whose structures nobody knows, and calls getppid twice.
 *
 * cflags: -rdynamic
 */
#include <unistd.h>

#ifndef PYTHON_VERSION
#define PYTHON_VERSION 0x036300f0
#endif

const unsigned long Py_Version = PYTHON_VERSION;
long _PyRuntime[16] = {1}, PyCode_Type[16] = {1}; // NOLINT(bugprone-reserved-identifier)

int PyEval_EvalCode(void);

__attribute__((noinline)) int PyEval_EvalCode(void) {
    return !getppid() + !getppid();
}

int main(void) {
    return PyEval_EvalCode();
}
