// Bit-fields are set one by one, in a struct that nothing has written. PLAIN zeroes it first.
#include <stdio.h>
#include <stdlib.h>

struct flags {
  unsigned mode : 3, level : 9, unused : 11, count : 9;
};

__attribute__((noinline)) static void fill(struct flags *flags, unsigned seed) {
  flags->mode = seed;
  flags->level = seed >> 2;
  flags->count = seed * 7;
}

static unsigned weigh(unsigned seed) {
  struct flags flags;
#ifdef PLAIN
  flags = (struct flags){0};
#endif
  fill(&flags, seed);
  return flags.mode + flags.level * flags.count;
}

int main(int argc, char **argv) {
  unsigned total = 0, rounds = atoi(argv[1]);
  for (unsigned i = 0; i < 300 * rounds; i++) total += weigh(i);
  printf("%u\n", total);
}
