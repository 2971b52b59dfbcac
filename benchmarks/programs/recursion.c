// Little but calls: Fibonacci numbers, Takeuchi's function and the towers of Hanoi.
#include <stdio.h>
#include <stdlib.h>

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static int tak(int x, int y, int z) {
  return y < x ? tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) : z;
}

static long moves;

static void hanoi(int discs, int from, int to, int spare) {
  if (!discs)
    return;
  hanoi(discs - 1, from, spare, to);
  moves += from < to ? 1 : 2;
  hanoi(discs - 1, spare, to, from);
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]);
  long total = 0;
  for (int round = 0; round < rounds; round++) {
    total += fibonacci(17 + round % 3) + tak(13 + round % 2, 9, 4);
    hanoi(10 + round % 3, 0, 1, 2);
  }
  printf("%ld %ld\n", total, moves);
  return 0;
}
