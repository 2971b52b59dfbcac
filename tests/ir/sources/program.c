// A little of everything that clang emits for C.
typedef __builtin_va_list va_list;
typedef int lanes __attribute__((vector_size(16)));
struct padded { char tag; long value; short pair[3]; };
struct flags { unsigned ready : 1; int level : 5; };
struct __attribute__((packed)) wire { char kind; int length; };
struct node { struct node *next; union { float f; unsigned u; }; };
enum colour { RED = -1, GREEN };

extern int printf(const char *, ...) __attribute__((nothrow));
extern void *malloc(unsigned long);
extern int optional __attribute__((weak));
_Thread_local int per_thread = 3;
static struct node ring = {&ring, {0.1f}};
const struct wire header __attribute__((section(".wire"), used)) = {'w', 9};
int table[40] = {1, 2, 3}, *middle = &table[20];
long double precise = 1.1L;
__float128 quadruple = 1.1Q;
_Float16 small = 0.333f16;
_BitInt(77) odd = -5;
double limits[] = {1e308, 4.9e-324, -0.0, __builtin_inf(), __builtin_nan("5")};
const char *größe = "tab\t\"quote\" \\ é";
_Atomic int counter;
__asm__(".globl marker");

struct padded copy(struct padded from) { from.tag++; return from; }
int level(struct flags *f) { f->ready = 1; return f->level + ring.u; }
int other_level(struct flags *) __attribute__((alias("level")));
__attribute__((constructor)) static void start(void) { printf("%d\n", per_thread + optional); }
lanes mix(lanes a, lanes b) { return __builtin_shufflevector(a, b * a, 0, 5, -1, 7) >> 1; }
_Complex double square(_Complex double z) { return z * z; }

float dot(const float *restrict a, const float *restrict b, int n) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

int total(int n, ...) {
  va_list arguments;
  int scratch[n], sum = 0;
  __builtin_va_start(arguments, n);
  for (int i = 0; i < n; i++) scratch[i] = __builtin_va_arg(arguments, int);
  __builtin_va_end(arguments);
  while (n--) if (__builtin_add_overflow(sum, scratch[n], &sum)) __builtin_trap();
  return sum;
}

int dispatch(enum colour c, int x) {
  static void *targets[] = {&&even, &&odd};
  switch (x) { case 1: return 7; case 2: return 9; case 3: return c; case 9: x++; }
  __asm__ volatile("nop" : "+r"(x) : : "memory");
  __asm__ goto("" : : : : odd);
  goto *targets[x & 1];
even:
  return __builtin_clz(x);
odd:
  return __builtin_expect(x > 4, 0);
}

int *synchronise(int expected) {
  __c11_atomic_compare_exchange_weak(&counter, &expected, 1, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  counter += 2;
  return __builtin_assume_aligned(malloc(counter), 16);
}
