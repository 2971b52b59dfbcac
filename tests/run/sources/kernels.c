// Functions without undefined behaviour, in which clang uses much of the IR.
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) long
#define APART __attribute__((noinline))

struct padded { char tag; long value; short pair[3]; };
struct flags { unsigned ready : 1; int level : 5; unsigned long wide : 40; };
struct node { struct node *next; int key; };

APART struct padded made(long n) { return (struct padded){1, n, {2, 3, n}}; }
APART long summed(struct padded p) { return p.tag + p.value + p.pair[2]; }
KERNEL k_structs(long n) { return summed(made(n)); }

KERNEL k_bit_fields(long n) {
  struct flags f = {0};
  struct flags *volatile p = &f;
  p->level = -n % 16, p->wide = n << 30, p->ready = 1;
  return p->level + p->wide + p->ready;
}

KERNEL k_list(long n) {
  struct node *head = 0;
  for (int i = 0; i < n; i++) {
    struct node *made = malloc(sizeof *made);
    *made = (struct node){head, i * i};
    head = made;
  }
  long sum = 0;
  for (struct node *next; head; head = next) sum = 3 * sum % 1009 + head->key, next = head->next, free(head);
  return sum;
}

APART void keep_odd(int *restrict to, const int *restrict from, const int *at, long n) {
  for (long i = 0; i < n; i++)
    if (from[i] & 1) to[i] = from[at[i]] * 3;
}
KERNEL k_vectors(long n) {
  int from[64], at[64], to[64] = {0};
  long sum = 0;
  for (int i = 0; i < n; i++) from[i] = i * 7 ^ n, at[i] = n - 1 - i;
  keep_odd(to, from, at, n);
  for (int i = 0; i < n; i++) sum += to[i] > 40 ? to[i] : abs(from[i] - 100);
  return sum;
}

APART const char *name_of(long n) {
  switch (n % 5) {
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "many";
  }
}
KERNEL k_strings(long n) {
  char text[16];
  const char *name = name_of(n);
  memcpy(text, name, strlen(name) + 1);
  memmove(text + 1, text, 3);
  return strlen(text) * 256 + text[2] + (memcmp(text, "ttwo", 4) < 0);
}

KERNEL k_wide(long n) {
  unsigned __int128 x = (unsigned __int128)n * 0x9e3779b97f4a7c15u * 0xc2b2ae3d27d4eb4fu;
  _BitInt(77) odd = (_BitInt(77))n << 60;
  long product, overflows = __builtin_mul_overflow(n, (long)x, &product);
  uint64_t low = x % 1000003;
  return (x >> 100) + (long)(odd / 7 >> 20) + overflows + __builtin_popcountll(low) +
         __builtin_bswap16(low) + (uint32_t)(low << 5 | low >> 59) + __builtin_ctzll(n);
}

KERNEL k_floats(long n) {
  double x = n / 7.0;
  float y = __builtin_fabsf(1.0f - n) * 0.25f;
  _Complex double z = __builtin_complex(x, (double)y);
  z = z * z;
  union { float f; uint32_t u; } pun = {y};
  return __builtin_floor(__real__ z * 100) + __builtin_fmax(x, y) + __builtin_copysign(2, -x) +
         __builtin_elementwise_sqrt(x) + pun.u + __builtin_isnan(x);
}

KERNEL k_atomics(long n) {
  static _Atomic long counter;
  static _Thread_local int last;
  long expected = n;
  counter = n;
  atomic_compare_exchange_strong(&counter, &expected, 5);
  atomic_fetch_xor(&counter, n);
  return counter + (last = n);
}

static long twice(long n) { return 2 * n; }
static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
KERNEL k_control(long n) {
  static long (*const table[])(long) = {twice, fibonacci};
  static void *const labels[] = {&&even, &&odd};
  long scratch[n];
  for (long i = 0; i < n; i++) scratch[i] = table[i & 1](i % 7);
  goto *labels[n & 1];
even:
  return scratch[n / 2];
odd:
  return scratch[n - 2] + *(long *)((uintptr_t)scratch + 8);
}

APART long total(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long sum = 0;
  while (count--) sum += va_arg(rest, long);
  sum += va_arg(rest, double);
  va_end(rest);
  return sum;
}
KERNEL k_variadic(long n) { return total(2, n, n * n, 2.5); }
