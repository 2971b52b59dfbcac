#define _GNU_SOURCE
#include <assert.h>
#include <complex.h>
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

static sigjmp_buf place;
static void leave(int signal) { siglongjmp(place, signal); }
static void last(void) { puts("quick"), fflush(0); }
static void tell(int signal, siginfo_t *info, void *context) {
    static int depth;
    printf("in %d %d\n", info->si_signo, depth);
    if (!depth++) raise(signal);
    puts("out");
}
static int by_key(const void *a, const void *b, void *sign) {
    return (*(int *)a - *(int *)b) * *(int *)sign;
}
static void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
}

int main(int argc, char **argv) {
    signal(SIGABRT, leave);
    for (volatile int round = 0; round < 2; round++)
        if (sigsetjmp(place, 1)) puts("aborted");
        else if (round) abort();
        else assert(argc > 9);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = tell, .sa_flags = SA_SIGINFO}, 0);
    sigset_t set, old;
    sigemptyset(&set), sigaddset(&set, SIGUSR1), sigprocmask(SIG_BLOCK, &set, &old);
    kill(getpid(), SIGUSR1), sigpending(&set);
    printf("pending %d\n", sigismember(&set, SIGUSR1));
    sigprocmask(SIG_SETMASK, &old, 0);

    say("%2$s %1$*3$d %4$.1f\n", 1, "two", 3, 4.0);
    printf("%2$ls %1$lc|\n", L'c', L"wide");
    wchar_t wide[8];
    mbstowcs(wide, "abc", 8), wcscat(wide, L"\x100");
    printf("%zu %d %td %d\n", wcslen(wide), wcscmp(wide, L"abd") < 0, wcschr(wide, 'c') - wide,
           wcstombs(0, wide, 0) == -1 && errno == EILSEQ);

    const char *paths[] = {"", "/", "//", "a", "a/", "/a", "a//b//", "/a/b"};
    for (int i = 0; i < 8; i++) printf("%s %s|", dirname(strdup(paths[i])), basename(strdup(paths[i])));
    char *words[] = {"p", "x", "-ab1", "-z", "y", "-b", "2", "-c", "--", "-a", 0};
    for (int found; (found = getopt(10, words, ":ab:c::")) != -1;)
        printf("%c %s %d|", found, optarg ? optarg : "-", optind);
    while (optind < 10) puts(words[optind++]);

    int ends[2], numbers[] = {2, 3, 1}, sign = -1;
    char text[32], *grown;
    size_t length;
    pipe(ends), write(ends[1], "12 Piped", 9), close(ends[1]);
    printf("%zd ", read(ends[0], text, 32));
    printf("%zd %s\n", read(ends[0], text, 32), strcasestr(text, "pIP"));
    fscanf(fmemopen(text, 2, "r"), "%d", numbers);
    qsort_r(numbers, 3, sizeof *numbers, by_key, &sign);
    FILE *file = open_memstream(&grown, &length);
    fprintf(file, "%d %d", numbers[0], numbers[2]), fflush(file), fputs("!", file), fclose(file);
    grown = reallocarray(grown, 2, 8);
    putenv(strcpy(text, "KEY=a")), text[4] = 'b';
    printf("%s %zu %s\n", grown, length, getenv("KEY"));

    mkdir("in", 0700), chdir("in"), mkdir("folder", 0700), fclose(fopen("../in/file", "w"));
    DIR *folder = opendir(".");
    int sum = 0;
    for (struct dirent *entry; (entry = readdir(folder));) sum += entry->d_type * *entry->d_name;
    sscanf("word", "%ms", &grown);
    printf("%d %d %s %s\n", sum, closedir(folder), grown, strsignal(SIGINT));
    printf("%La %La\n", tgammal(argc + 0.75L), remainderl(argc + 0.75L, 0.3L));

    double parts[] = {0, 1.5, -7, INFINITY, NAN};
    for (int i = 0; i < 625; i += 11) {
        double complex a = __builtin_complex(parts[i % 5], parts[i / 5 % 5]);
        double complex b = __builtin_complex(parts[i / 25 % 5], parts[i / 125]);
        double results[] = {creal(a * b), cimag(a * b), creal(a / b), cimag(a / b), cabs(a)};
        for (int j = 0; j < 5; j++) printf("%a ", isnan(results[j]) ? NAN : results[j]);
    }
    at_quick_exit(last), quick_exit(0);
}
