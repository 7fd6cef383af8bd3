/* Calls memcpy, strlen, strcmp and memset 100 times each, always with the same buffer.
 * With an argument, it first waits for its input.
 * cflags: -fno-builtin
 */
#include <stdio.h>
#include <string.h>

char buffer[64];

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        getchar();
    size_t sum = 0;
    for (int i = 0; i < 100; i++) {
        memset(buffer, 0, sizeof buffer);
        memcpy(buffer, "seven..", sizeof "seven..");
        sum += strlen(buffer) + (strcmp(buffer, "other") != 0);
    }
    printf("%zu\n", sum);
    return 0;
}
