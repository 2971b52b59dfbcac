// A hash table of the words of standard input, sorted by how often they occur.
#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
  struct entry *next;
  short count;
  char word[];
};

static struct entry *buckets[13];

static void count(const char *word) {
  unsigned long hash = 5381;
  for (const char *c = word; *c; c++)
    hash = hash * 33 ^ *c;
  struct entry **link = &buckets[hash % 13];
  while (*link && strcmp((*link)->word, word))
    link = &(*link)->next;
  if (!*link) {
    *link = calloc(1, sizeof **link + strlen(word) + 1);
    strcpy((*link)->word, word);
  }
  (*link)->count++;
}

static int by_count(const void *a, const void *b) {
  const struct entry *x = *(struct entry *const *)a, *y = *(struct entry *const *)b;
  return x->count != y->count ? y->count - x->count : strcmp(x->word, y->word);
}

int main(int argc, char **argv) {
  char word[32];
  size_t length = 0, used = 0, room = 0;
  for (int c; (c = getchar()) != EOF;) {
    if (isalnum(c) && length < sizeof word - 1) {
      word[length++] = tolower(c);
    } else if (length) {
      word[length] = 0;
      count(word);
      length = 0;
    }
  }
  struct entry **all = NULL;
  for (int i = 0; i < 13; i++)
    for (struct entry *e = buckets[i]; e; e = e->next) {
      if (used == room)
        all = realloc(all, (room = 2 * room + 1) * sizeof *all);
      all[used++] = e;
    }
  assert(used > 0);
  qsort(all, used, sizeof *all, by_count);
  for (size_t i = 0; i < used; i++) {
    printf("%2zu. %-8s|%3hd\n", i + 1, all[i]->word, all[i]->count);
    free(all[i]);
  }
  free(all);
  while (--argc)
    puts(argv[argc]);
  return used;
}
