// Structs are copied, passed and returned with padding that was never written. PLAIN has none.
#include <stdio.h>
#include <stdlib.h>

#ifdef PLAIN
typedef int small;
#else
typedef char small;
#endif

struct pair {
  small kind;
  int value;
};

struct record {
  struct pair pairs[3];
  const long *weight;
};

__attribute__((noinline)) static struct pair successor(struct pair pair) {
  pair.value = (pair.value + pair.kind) % 1000;
  return pair;
}

__attribute__((noinline)) static long weigh(struct record record) {
  return record.pairs[1].value * *record.weight;
}

int main(int argc, char **argv) {
  static const long weight = 3;
  struct record records[50];
  for (int i = 0; i < 50; i++) {
    for (int j = 0; j < 3; j++) records[i].pairs[j].kind = j + 1, records[i].pairs[j].value = i;
    records[i].weight = &weight;
  }
  long total = 0;
  for (int round = 0, rounds = 4 * atoi(argv[1]); round < rounds; round++)
    for (int i = 0; i < 50; i++) {
      struct record copy = records[i];
      copy.pairs[1] = successor(copy.pairs[i % 3]);
      total += weigh(copy);
      records[(i + 7) % 50] = copy;
    }
  printf("%ld\n", total);
}
