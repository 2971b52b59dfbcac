// Quicksort on structs whose padding is never written, through a comparison function.
#include <stdio.h>
#include <stdlib.h>

struct record {
  char grade;
  int key;
  short tag;
};

enum { COUNT = 1000 };

static int precedes(const struct record *a, const struct record *b) {
  return a->key != b->key ? a->key < b->key : a->tag < b->tag;
}

static void sort(struct record *records, int low, int high) {
  if (low >= high)
    return;
  struct record pivot = records[low + (high - low) / 2];
  int left = low, right = high;
  while (left <= right) {
    while (precedes(&records[left], &pivot))
      left++;
    while (precedes(&pivot, &records[right]))
      right--;
    if (left <= right) {
      struct record held = records[left];
      records[left++] = records[right];
      records[right--] = held;
    }
  }
  sort(records, low, right);
  sort(records, left, high);
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]);
  struct record *records = malloc(COUNT * sizeof *records);
  unsigned seed = 1, check = 0;
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < COUNT; i++) {
      seed = seed * 1103515245u + 12345u;
      records[i].grade = 'A' + (seed >> 8) % 6;
      records[i].key = seed >> 20;
      records[i].tag = i;
    }
    sort(records, 0, COUNT - 1);
    for (int i = 0; i < COUNT; i++)
      check = check * 31 + records[i].grade + records[i].tag;
  }
  free(records);
  printf("%u\n", check);
  return 0;
}
