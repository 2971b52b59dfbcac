/* clang -O2 -S -emit-llvm -fno-discard-value-names --target=x86_64-linux-gnu padded.c
   The three bytes after `tag` are padding, which nothing ever writes. */

struct item {
    char tag;
    int count;
};

/* InstCombine copies the struct as one i64. */
__attribute__((noinline)) void copy(struct item *to, const struct item *from) {
    *to = *from;
}

int count_of_copy(int count) {
    struct item first, second;
    first.tag = 'a';
    first.count = count;
    copy(&second, &first);
    return second.count;
}
