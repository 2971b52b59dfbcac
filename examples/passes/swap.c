/* clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm -fno-discard-value-names \
     -fno-ident --target=x86_64-linux-gnu swap.c
   The byte after `tag` is padding. */

struct item {
    char tag;
    short count;
};

void swap(struct item *a, struct item *b) {
    struct item old = *a;
    *a = *b;
    *b = old;
}
