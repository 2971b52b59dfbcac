#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static void show(void *p) {
  printf("%d %d\n", p == NULL, errno == ENOMEM);
  errno = 0;
}

int main(void) {
  char *kept = malloc(3);
  show(malloc((size_t)-1));
  show(calloc((size_t)1 << 40, (size_t)1 << 40));
  show(realloc(kept, (size_t)-1));
  free(kept);
}
