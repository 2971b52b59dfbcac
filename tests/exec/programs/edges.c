// Numbers at the edges of their types, to text and back.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const texts[] = {
    "1e-400", "1e40",  "1e400", "0.000", "0x0p5", "-inf", "nan(12)x", "1e-40", "0x1p-1060",
    "1.00000005960464477539062500000001", "1.00000017881393432617187499999999",
};

int main(void) {
  for (unsigned at = 0; at < sizeof texts / sizeof *texts; at++) {
    char *rest;
    errno = 0;
    float narrow = strtof(texts[at], &rest);
    printf("%g %.9g %d [%s]", narrow, narrow, errno == ERANGE, rest);
    errno = 0;
    double wide = strtod(texts[at], 0);
    printf(" %.17g %d\n", wide, errno == ERANGE);
  }
  long number = 0;
  sscanf("99999999999999999999", "%ld", &number);
  printf("%ld %f %f\n", number, -NAN, NAN);
  return 0;
}
