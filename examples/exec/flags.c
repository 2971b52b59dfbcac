/* clang -O0 -g -S -emit-llvm -fno-discard-value-names -fno-ident \
     -fdebug-compilation-dir=. --target=x86_64-linux-gnu flags.c
   This is correct C. Setting one bit-field loads the bits of the other, which were never written. */

int printf(const char *, ...);

struct flags {
    unsigned mode : 3;
    unsigned level : 5;
};

int main(int argc, char **argv) {
    struct flags flags;
    flags.mode = argc;
    printf("mode %d\n", flags.mode);
    return 0;
}
