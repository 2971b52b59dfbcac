#include <stdio.h>
#include <stdlib.h>

struct item { int key, used; };

int main(void) {
    struct item *items = malloc(4 * sizeof *items);
    for (int i = 0; i < 4; i++) items[i].key = i;
    struct item last = items[3];
    if (last.used) puts("used");
}
