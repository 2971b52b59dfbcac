struct item { short key; char tag; };           /* one byte of padding */
struct flags { unsigned mode : 3, rest : 13; };

void copy(struct item *to, const struct item *from) {
    *to = *from;
}

unsigned mode_of_fresh(unsigned mode) {
    struct flags f;
    f.mode = mode;
    return f.mode;
}

int last_positive(int a, int b) {
    int found;
    if (a > 0)
        found = a;
    if (b > 0)
        found = b;
    return found;
}

void set_mode(struct flags *f, unsigned mode) {
    f->mode = mode;
}
