// The sieve of Eratosthenes on a fresh block of bytes, again and again.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int count_primes(int limit) {
  char *is_prime = malloc(limit + 1);
  memset(is_prime, 1, limit + 1);
  for (int p = 2; p * p <= limit; p++)
    if (is_prime[p])
      for (int multiple = p * p; multiple <= limit; multiple += p)
        is_prime[multiple] = 0;
  int count = 0;
  for (int n = 2; n <= limit; n++)
    if (is_prime[n])
      count++;
  free(is_prime);
  return count;
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]);
  long total = 0;
  for (int round = 0; round < rounds; round++)
    total += count_primes(20000 + round);
  printf("%ld\n", total);
  return 0;
}
