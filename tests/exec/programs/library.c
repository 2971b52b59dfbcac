// One call or a few to most of libc.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Keeps the compiler from working the answers out.
static volatile double half = 0.5, zero = 0;
static const char *volatile fox = "The quick brown fox";

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int sign(int n) { return (n > 0) - (n < 0); }

static void formats(void) {
  printf("[%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%*d]\n", 42, 42, -42, 42, 42, 7, 0, -4, 1);
  printf("[%u|%#x|%#X|%#o|%hhd|%hu|%lld|%zu]\n", -1, 255, 255, 8, 200, -1, LLONG_MIN, sizeof(int));
  printf("[%f|%.0f|%10.3e|%G|%g|%#g|%a|%.1a]\n", half, 2.5, 12345.678, 1e-10, 1e6, 1.0, 0.1, 1.97);
  printf("[%f|%5F|%+.1f|%08.2f]\n", 1 / zero, -1 / zero, -zero, -3.14159);
  printf("[%c|%3c|%s|%.3s|%-6.*s|%%|%p|%" PRIx64 "]\n", 'a', 'b', fox, fox, 2, fox, NULL, UINT64_MAX);
  char small[8];
  int whole = snprintf(small, sizeof small, "%s!", fox);
  printf("%d %s\n", whole, small);
  fprintf(stdout, "%d\n", sprintf(small, "%d", whole));
  fwrite(fox, 1, 3, stdout), fputc(' ', stdout), fputs(fox, stdout), putchar('\n');
}

static void strings(void) {
  char buffer[40], *rest;
  strcat(strncat(strcpy(buffer, fox + 16), fox, 3), ",a;;b");
  for (char *word = strtok(buffer, ",;"); word; word = strtok(NULL, ",;"))
    puts(word);
  strncpy(buffer, fox, sizeof buffer);
  for (char *word = strtok_r(buffer, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    puts(word);
  char *copy = rest = strdup(fox);
  puts(strsep(&rest, "q"));
  printf("%s|%s|%s|%s|%s\n", rest, strchr(fox, 'o'), strrchr(fox, 'o'), strstr(fox, "br"), strpbrk(fox, "xk"));
  printf("%zu %zu %zu %zu\n", strlen(fox), strnlen(fox, 4), strspn(fox, "ehT"), strcspn(fox, "ui"));
  printf("%d %d %d %d\n", sign(strcmp(fox, copy)), strncmp(fox, copy, 4), strcasecmp(fox, "THE QUICK BROWN FOX"), sign(memcmp(copy, fox, 6)));
  memmove(memset(buffer, '-', 9) + 1, fox, 4);
  *(char *)mempcpy(buffer + 6, memchr(fox, 'b', 19), 2) = 0;
  printf("%s|%s|%s|%s\n", buffer, (char *)memrchr(fox, 'o', 15), (char *)memmem(fox, 19, "ck", 2), strchrnul(fox, '!'));
  *(char *)memccpy(buffer, fox, 'q', 19) = 0;
  puts(buffer);
  free(copy);
  for (int c = -1; c < 128; c += 13)
    printf("%d%d%d%d%d%c", !!isalpha(c), !!isdigit(c), !!isspace(c), !!ispunct(c), !!(isupper)(c), isprint(c) ? toupper(c) : '.');
  putchar('\n');
}

static void numbers(void) {
  char *end, word[8], letter;
  printf("%d %ld %g", atoi(" -12x"), strtol("0x1fz", &end, 0), atof("1e3"));
  printf(" %s %lu %g\n", end, strtoul("-1", NULL, 10), strtod("0x1.8p1", NULL));
  long most = strtol("99999999999999999999", NULL, 10);
  printf("%ld %s %jd\n", most, strerror(errno), strtoimax("77", NULL, 8));
  int whole, used;
  double real;
  int found = sscanf("17, 2.5 abc]d", "%d, %lf %7[a-c]%c%n", &whole, &real, word, &letter, &used);
  printf("%d %d %g %s %c %d\n", found, whole, real, word, letter, used);
  div_t parts = div(-whole, 5);
  ldiv_t wide = ldiv(most, -10);
  printf("%d %d %ld %ld %d\n", parts.quot, parts.rem, wide.quot, wide.rem, abs(-whole));
  printf("%.9f %.9f %.9f %.9f %.9f\n", sin(half), cos(half), exp(half), log(half), pow(half, 1.5));
  printf("%.9f %.9f %.6f %g %g\n", atan2(half, -1), hypot(half, 2), sqrtf(half), fmod(7, half * 4), log(zero));
  printf("%g %g %g %g %ld %d\n", floor(-half), ceil(-half), round(half), rint(half), lround(-half), !!isnan(sqrt(-half)));
  printf("%.9f %.9f %g %a\n", tgamma(half), lgamma(half), logb(half), nextafter(half, 1));
  printf("%g %g", frexp(half * 9, &whole), modf(half * 9, &real));
  printf(" %d %g %g\n", whole, real, ldexp(half, whole));
  srand(3);
  int items[20];
  for (int i = 0; i < 20; i++)
    items[i] = rand() % 1000;
  int wanted = items[4];
  qsort(items, 20, sizeof *items, ascending);
  printf("%d %d %td\n", items[0], items[19], (int *)bsearch(&wanted, items, 20, sizeof *items, ascending) - items);
}

static void input(void) {
  char line[12], *text = NULL;
  size_t room = 0;
  ungetc(toupper(getc(stdin)), stdin);
  puts(fgets(line, sizeof line, stdin));
  long length = getline(&text, &room, stdin);
  printf("%ld %s", length, text);
  free(text);
  while (scanf("%11s", line) == 1)
    printf("<%s>", line);
  printf("%d\n", !!feof(stdin));
  if (asprintf(&text, "%s?", fox) > 0)
    puts(text);
  free(text);
}

int main(void) {
  formats(), strings(), numbers(), input();
  return 0;
}
