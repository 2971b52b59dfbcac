// Integer arithmetic: Collatz chains, greatest common divisors and a hash of both.
#include <stdio.h>
#include <stdlib.h>

static int chain(long n) {
  int steps = 0;
  while (n != 1) {
    n = n % 2 ? 3 * n + 1 : n / 2;
    steps++;
  }
  return steps;
}

static unsigned gcd(unsigned a, unsigned b) {
  while (b) {
    unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]);
  unsigned hash = 2166136261u;
  for (int round = 0; round < rounds; round++)
    for (int n = 1; n <= 500; n++) {
      hash = (hash ^ chain(n + round)) * 16777619u;
      hash += gcd(hash >> 8, n * 7919);
    }
  printf("%u\n", hash);
  return 0;
}
