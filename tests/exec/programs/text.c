#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *reals[] = {"%.14g", "%+08.2f", "%#.0e", "%a", "%.17G%%"};
    const char *numbers[] = {"0", "-1.5e3", "1e-400", "0x1p4", "7 ", "inf", "", "1e999"};
    unsigned sum = 0;
    for (int i = 0, rounds = argc > 1 ? atoi(argv[1]) : 120; i < rounds; i++) {
        char one[24], two[64], *end;
        int exponent, last = i + 9 - rounds;
        double x = last == 8 ? -INFINITY : i / 7.0 + 1;
        sum += snprintf(one, i % sizeof one + 1, reals[last < 0 ? i % 3 : last % 5], x);
        sum += sprintf(two, "%-5lld|%#x|%c|%3s", i * -77777777777LL, i, 'a' + i % 26, one);
        sum += snprintf(0, 0, "%hhu", i) + strspn(two, "-0123") + strcspn(two, "x ");
        sum += strpbrk(two, i % 2 ? "c+" : "?") ? 3 : 5;
        for (char *at = two; *at; at++) sum = sum * 31 + toupper(*at) + (isalpha)(*at);
        errno = 0;
        const char *number = numbers[last < 0 ? i % 2 : last % 8];
        double read = strtod(number, &end);
        sum += (end - number) + errno + (read < 0) + (unsigned)(64 * frexp(i + 1, &exponent));
        sum += exponent;
    }
    printf("%u\n", sum);
}
