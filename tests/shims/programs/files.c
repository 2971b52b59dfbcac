#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOW(call) do { errno = 0; long r = (long)(call); printf("%s = %ld, %d\n", #call, r, r < 0 ? errno : 0); } while (0)

struct padded { char tag; double value; };

int main(void) {
    char text[32] = "";
    FILE *file = fopen("a", "w+");
    SHOW(fprintf(file, "one 12 0x1f -2.5e1\ntwo\n"));
    rewind(file);
    int a, b, used;
    float c;
    SHOW(fscanf(file, "%3s %d %i %f%n", text, &a, &b, &c, &used));
    printf("%s %d %d %g %d\n", text, a, b, c, used);
    SHOW(ftell(file));
    SHOW(ungetc('!', file));
    SHOW(ftell(file));
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) fputs(line, stdout);
    free(line);
    SHOW(feof(file));
    SHOW(fseek(file, -4, SEEK_END));
    SHOW(feof(file));
    SHOW(fseek(file, -40, SEEK_CUR));
    SHOW(fseek(file, 30, SEEK_SET));
    struct padded out, in;
    out.tag = 'x', out.value = 1.5;
    SHOW(fwrite(&out, sizeof out, 1, file));
    SHOW(fseek(file, 29, SEEK_SET));
    SHOW(getc(file));
    SHOW(fread(&in, sizeof in, 2, file));
    printf("%c %g\n", in.tag, in.value);
    file = freopen("a", "a", file);
    SHOW(ftell(file));
    SHOW(getc(file));
    SHOW(ferror(file));
    SHOW(fclose(file));
    SHOW(fopen("a", "wx") ? 0 : -1);
    SHOW(fopen("none/a", "w") ? 0 : -1);
    SHOW(fopen("a/a", "w") ? 0 : -1);
    SHOW(mkdir("folder", 0777));
    SHOW(rename("a", "folder/b"));
    SHOW(rmdir("folder"));
    SHOW(rename("folder", "other"));
    SHOW(open("other", O_WRONLY));
    int fd = open("other/b", O_RDWR), twin = dup(fd);
    SHOW(ftruncate(fd, 7));
    SHOW(lseek(fd, 4, SEEK_SET));
    SHOW(read(twin, text, 9));
    SHOW(pwrite(fd, "xyz", 3, 1));
    SHOW(pread(fd, text, 6, 0));
    printf("%.6s\n", text);
    struct stat facts;
    SHOW(fstat(fd, &facts));
    printf("%ld %d\n", facts.st_size, S_ISREG(facts.st_mode));
    SHOW(close(twin));
    SHOW(write(twin, "x", 1));
    SHOW(unlink("other/b"));
    SHOW(access("other/b", F_OK));
    SHOW(remove("other"));
    file = tmpfile();
    fputs("kept", file);
    rewind(file);
    puts(fgets(text, sizeof text, file));
}
