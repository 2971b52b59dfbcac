/* clang -O0 -S -emit-llvm -fno-discard-value-names --target=x86_64-linux-gnu bitfield.c
   Setting one field loads the whole word, whose other bits may never have been written. */

struct flags {
    unsigned mode : 3;
    unsigned level : 13;
};

void set_mode(struct flags *flags, unsigned mode) {
    flags->mode = mode;
}

unsigned mode_of_fresh(unsigned mode) {
    struct flags flags;
    set_mode(&flags, mode);
    return flags.mode;
}
