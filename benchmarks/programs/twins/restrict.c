// A walk along a list, and a sum of two halves of one array. With PLAIN, nothing is restrict.
#include <stdio.h>
#include <stdlib.h>

#ifdef PLAIN
#define restrict
#endif

struct node {
  struct node *next;
  long value;
};

__attribute__((noinline)) static void walk(long *restrict total, const struct node *node) {
  for (; node; node = node->next) *total += node->value;
}

__attribute__((noinline)) static void add(int *restrict to, const int *restrict from, int count) {
  for (int i = 0; i < count; i++) to[i] = (to[i] + from[i]) % 1000;
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]), numbers[200];
  struct node *list = NULL;
  for (int i = 0; i < 1000; i++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){list, i};
    list = node;
    numbers[i % 200] = i;
  }
  long total = 0;
  for (int round = 0; round < rounds; round++) {
    walk(&total, list);
    add(numbers, numbers + 100, 100);
  }
  printf("%ld %d\n", total, numbers[7]);
}
