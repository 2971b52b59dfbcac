// Makes argv[1] blocks on the heap and as many on the stack. argv[2] of them are live at a time.
#include <stdio.h>
#include <stdlib.h>

static void fill(int *to, int value) { *to = value; }

static int through_the_stack(int value) {
  int slot;
  fill(&slot, value);
  return slot;
}

int main(int argc, char **argv) {
  int count = atoi(argv[1]), live = atoi(argv[2]);
  int **blocks = calloc(live, sizeof *blocks);
  long total = 0;
  for (int i = 0; i < count; i++) {
    free(blocks[i % live]);
    int *block = blocks[i % live] = malloc(4 + i % 61);
    fill(block, i);
    total += through_the_stack(*block);
  }
  printf("%ld\n", total);
  return 0;
}
