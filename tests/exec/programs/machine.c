// A stack machine with tagged unions, bit-fields, structs by value and tables of functions.
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  enum { INT, REAL, TEXT } tag;
  union {
    int i;
    double r;
    const char *t;
  };
} value;

typedef struct {
  unsigned op : 3;
  bool traced : 1;
  int operand : 11;
} instruction;

typedef struct {
  char mark;
  value stack[6];
  int top;
} state;

static char journal[4096];

static void note(const char *format, ...) {
  va_list list;
  va_start(list, format);
  size_t used = strlen(journal);
  vsnprintf(journal + used, sizeof journal - used, format, list);
  va_end(list);
}

static double mixed(const char *kinds, ...) {
  va_list list, again;
  va_start(list, kinds);
  va_copy(again, list);
  double sum = va_arg(again, int);
  for (; *kinds; kinds++)
    sum += *kinds == 'i'   ? va_arg(list, int)
           : *kinds == 'r' ? va_arg(list, double)
                           : va_arg(list, value).i;
  va_end(again);
  va_end(list);
  return sum;
}

static value integer(int i) {
  value v;
  v.tag = INT;
  v.i = i;
  return v;
}

static double real_of(value v) { return v.tag == INT ? v.i : v.tag == REAL ? v.r : strlen(v.t); }
static value add(value a, value b) { return integer(real_of(a) + real_of(b)); }
static value halve(value a, value b) { return (value){REAL, .r = real_of(a) / 2 + real_of(b)}; }
static value name(value a, value b) { return (value){TEXT, .t = real_of(a) < real_of(b) ? "less" : "no"}; }
static value (*const operations[])(value, value) = {add, halve, name};

static state run(state s, instruction each) {
  switch (each.op) {
  case 0 ... 2:
    if (s.top > 1) {
      s.top--;
      s.stack[s.top - 1] = operations[each.op](s.stack[s.top - 1], s.stack[s.top]);
    }
    break;
  default:
    if (s.top < 6)
      s.stack[s.top++] = integer(each.operand);
  }
  if (each.traced && s.top)
    note("%d:%g ", s.top, real_of(s.stack[s.top - 1]));
  return s;
}

static int threaded(int n) {
  static void *const labels[] = {&&even, &&odd};
  int steps = 0, lengths[n];
next:
  lengths[steps++ % 5] = n;
  if (n == 1)
    return steps + lengths[0];
  goto *labels[n & 1];
even:
  n /= 2;
  goto next;
odd:
  n = 3 * n + 1;
  goto next;
}

static void farewell(void) { puts(journal); }
__attribute__((constructor)) static void greet(void) { note("start "); }

int main(int argc, char **argv) {
  atexit(farewell);
  state s;
  s.top = 0;
  uint64_t seed = 88172645463325252u;
  for (int i = 0; i < 20 * argc; i++) {
    seed ^= seed << 13, seed ^= seed >> 7, seed ^= seed << 17;
    instruction each;
    each.op = seed % 6;
    each.traced = i % 3 == 0;
    each.operand = (int)(seed >> 40 & 1023) - 512;
    s = run(s, each);
  }
  printf("%g %d\n", mixed("irvrriiiiii", 1, 2.5, integer(3), 4.0, 5.0, 6, 7, 8, 9, 10, 11), threaded(7));
  printf("%llx\n", (unsigned long long)((unsigned __int128)seed * seed >> 64));
  exit(s.top);
}
