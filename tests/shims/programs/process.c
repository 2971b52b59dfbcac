#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static jmp_buf outer, copy;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void handle(int signal) { printf("signal %d\n", signal); }
static void leave(int signal) { longjmp(outer, signal); }
static void first(void) { puts("once"); }
static int escape(const void *a, const void *b) { longjmp(copy, 0); }

static void say(const char *format, ...) {
    char text[16];
    va_list list;
    va_start(list, format);
    printf("%d ", vsnprintf(text, sizeof text, format, list));
    va_end(list);
    puts(text);
}

int main(int argc, char **argv) {
    volatile int visits = 0;
    switch (setjmp(outer)) {
    case 0: {
        int items[] = {2, 1};
        memcpy(copy, outer, sizeof copy);
        qsort(items, 2, sizeof *items, escape);
    }
    case 1:
        visits++;
        signal(SIGUSR1, leave);
        raise(SIGUSR1);
    case SIGUSR1:
        printf("%d visits\n", ++visits);
    }
    signal(SIGINT, handle);
    raise(SIGINT);
    printf("%d\n", signal(SIGINT, SIG_IGN) == handle && !raise(SIGINT));
    pthread_once(&once, first), pthread_once(&once, first);
    pthread_mutex_lock(&lock);
    printf("%d\n", pthread_mutex_trylock(&lock));
    setenv("SOME_NAME", "value", 1), setenv("SOME_NAME", "other", 0);
    printf("%s %s %s\n", getenv("SOME_NAME"), setlocale(LC_ALL, NULL), localeconv()->decimal_point);
    say("%.3Lf %s", 2.0L / 3 * argc, "and so on, and so on");
    unsigned seed = 5;
    printf("%d %a", rand_r(&seed), drand48());
    srand48(3);
    printf(" %ld %d %d\n", lrand48(), ilogb(argc * 1e-310), ilogb(argc - 1));
    char text[160], words[] = ",a,,b c";
    for (char *word = strtok(words, ", "); word; word = strtok(NULL, ", ")) puts(strcpy(text, word));
    for (time_t moment = -4000000000; moment < 9000000000; moment += 1616284799) {
        struct tm tm = *gmtime(&moment);
        strftime(text, sizeof text, "%c|%x %r|%a %B %j %U %W %G-%V-%u %C%y %-d %_m %Z %z %%", &tm);
        tm.tm_mon -= 30, tm.tm_mday += 99;
        printf("%s %ld", text, timegm(&tm));
        printf(" %s", asctime(&tm));
    }
}
