// Ordinary functions that call out, allocate, and pass their own slots around.
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct pair { int first, second; };
struct big { long words[4]; };
struct padded { char tag; int value; };
struct node { struct node *next; int key; };
struct ops { int (*apply)(void *, int); void *context; };

void sink(int);
void fill(int *);
void look(const int *) __attribute__((nonnull));
int peek(const int *) __attribute__((pure));
int square(int) __attribute__((const));
struct big make_big(int);
void take_big(struct big);
void show_big(const struct big *);
void fail(const char *) __attribute__((noreturn));
void *pool_alloc(size_t) __attribute__((malloc, alloc_size(1)));
extern int counter;
static int calls;

int out_parameter(void) { int x; fill(&x); return x + 1; }
int filled_twice(void) { int x = 0; fill(&x); int y = x; fill(&x); return x - y; }
int kept_slot(void) { int x = 1; fill(&x); x = 2; sink(0); return x; }
int two_scopes(int c) {
    int total = 0;
    { int a = c; look(&a); total += a; }
    { int b = total; look(&b); total += b; }
    return total;
}
int pure_twice(int *p) { return peek(p) + peek(p); }
int pure_of_slot(int v) { int x = v; return peek(&x); }
int const_twice(int v) { return square(v) - square(v); }
void pass_on(int n) { struct big b = make_big(n); take_big(b); }
void copy_and_show(const struct big *from) { struct big b = *from; show_big(&b); }
struct big wrap(int n) { struct big b = make_big(n); return b; }
void into_field(int n) { struct { long head; struct big body; } s; s.head = 1; s.body = make_big(n); show_big(&s.body); }
int checked(int *p) { if (!p) fail("null"); return *p; }
int dispatch(struct ops *o, int v) { return o->apply(o->context, v); }
int count_call(void) { calls++; sink(calls); return calls; }
void bump(int c) { if (c) counter++; sink(counter); }
struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    if (!n) return head;
    n->next = head; n->key = key;
    return n;
}
struct node *pop(struct node *head) { struct node *next = head->next; head->key = 0; free(head); return next; }
int temporary(int v) { int *p = malloc(sizeof *p); if (!p) return -1; *p = v; int r = *p * 2; free(p); return r; }
void *zeroed(size_t n) { void *p = malloc(n); if (p) memset(p, 0, n); return p; }
void *grow(void *p, size_t n) { void *q = realloc(p, n); if (!q) free(p); return q; }
void *first_block(size_t n) { return realloc(NULL, n); }
void release(void *p) { if (p) free(p); }
int *from_pool(int v) { int *p = pool_alloc(sizeof *p); if (p) *p = v; return p; }
void clear(struct padded *p) { p->tag = 0; p->value = 0; }
void swap(int *restrict a, int *restrict b) { int t = *a; *a = *b; *b = t; }
int same(const int *a, const int *b) { return a == b; }
int *larger(int *a, int *b) { return *a > *b ? a : b; }
long distance(const char *a, const char *b) { return a - b; }
int or_default(const int *p) { return p ? *p : 7; }
int by_types(int *i, float *f) { *i = 1; *f = 2; return *i; }
int poll(volatile int *status) { *status = 1; return *status + *status; }
int volatile_local(int v) { volatile int x = v; return x; }
int acquire_then_read(atomic_int *ready, int *data) { return atomic_load_explicit(ready, memory_order_acquire) ? *data : 0; }
void write_then_release(atomic_int *ready, int *data) { *data = 1; *data = 2; atomic_store_explicit(ready, 1, memory_order_release); }
int take_ticket(atomic_int *next) { return atomic_fetch_add(next, 1); }
int try_lock(atomic_int *lock) { int open = 0; return atomic_compare_exchange_strong(lock, &open, 1); }
int barrier_between(int *p) { *p = 1; __asm__ volatile("" ::: "memory"); return *p; }
int table(unsigned i) { static const int t[4] = {3, 1, 4, 1}; return i < 4 ? t[i] : 0; }
int local_table(unsigned i) { int t[4] = {2, 7, 1, 8}; return t[i & 3]; }
int by_switch(int k) { switch (k) { case 0: return 10; case 1: return 23; case 2: return 5; case 3: return 8; default: return 0; } }
int variable_length(unsigned char n) { int a[n + 1]; fill(a); return a[0]; }
double scaled(double x) { return x * 1.0 + 0.5 * x / 2.0; }
int magic(const char *s) { return memcmp(s, "PK", 2) == 0; }
int is_empty(const char *s) { return strlen(s) == 0; }
