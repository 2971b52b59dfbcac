#include <cstdio>
#include <stdexcept>

int main(int argc, char **argv) try {
    std::FILE *file = std::fopen(argv[1], "r");
    if (!file) throw std::runtime_error("no such file");
    int lines = 0;
    for (int c; (c = std::getc(file)) != EOF;) lines += c == '\n';
    std::printf("%d lines\n", lines);
} catch (const std::exception &error) {
    std::puts(error.what());
}
