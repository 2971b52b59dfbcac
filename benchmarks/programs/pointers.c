// Pointer chasing: a search tree on the heap is built, searched and freed.
#include <stdio.h>
#include <stdlib.h>

struct node {
  struct node *left, *right;
  int key;
};

static void insert(struct node **link, int key) {
  while (*link)
    link = key < (*link)->key ? &(*link)->left : &(*link)->right;
  struct node *leaf = malloc(sizeof *leaf);
  leaf->left = leaf->right = NULL;
  leaf->key = key;
  *link = leaf;
}

static int depth_of(const struct node *node, int key) {
  int depth = 0;
  while (node && node->key != key) {
    node = key < node->key ? node->left : node->right;
    depth++;
  }
  return depth;
}

static void release(struct node *node) {
  if (!node)
    return;
  release(node->left);
  release(node->right);
  free(node);
}

int main(int argc, char **argv) {
  int rounds = atoi(argv[1]);
  unsigned seed = 7;
  long total = 0;
  for (int round = 0; round < rounds; round++) {
    struct node *root = NULL;
    for (int i = 0; i < 500; i++) {
      seed = seed * 1664525u + 1013904223u;
      insert(&root, seed >> 20);
    }
    for (int key = 0; key < 4096; key += 3)
      total += depth_of(root, key);
    release(root);
  }
  printf("%ld\n", total);
  return 0;
}
