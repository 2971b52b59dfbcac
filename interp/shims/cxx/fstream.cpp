// <fstream> for char, on the descriptors of the process.
#include <cstdio>
#include <fcntl.h>
#include <fstream>
#include <unistd.h>

namespace std {
using File = __basic_file<char>;

File::__basic_file(__c_lock *) noexcept : _M_cfile(), _M_cfile_created() {}
File::~__basic_file() { close(); }
bool File::is_open() const noexcept { return _M_cfile; }
int File::fd() noexcept { return fileno(_M_cfile); }
int File::sync() { return 0; }
streamsize File::showmanyc() { return 0; }

File *File::open(const char *name, ios_base::openmode mode, int) {
    bool reads = mode & ios_base::in, writes = mode & ios_base::out;
    bool appends = mode & ios_base::app, truncates = mode & ios_base::trunc;
    if (_M_cfile || (truncates ? appends || !writes : !(reads || writes || appends)))
        return nullptr;
    const char how[] = {appends               ? 'a'
                        : truncates || !reads ? 'w'
                                              : 'r',
                        reads && (writes || appends) ? '+' : 'b', 0};
    return (_M_cfile = fopen(name, how)) ? this : nullptr;
}

File *File::close() { return _M_cfile && !fclose(__exchange(_M_cfile, nullptr)) ? this : nullptr; }
streamsize File::xsgetn(char *to, streamsize count) { return read(fd(), to, count); }
streamsize File::xsputn(const char *data, streamsize count) {
    return max<streamsize>(write(fd(), data, count), 0);
}
streamsize File::xsputn_2(const char *first, streamsize count, const char *second,
                          streamsize more) {
    streamsize written = xsputn(first, count);
    return written + xsputn(second, more);
}
streamoff File::seekoff(streamoff distance, ios_base::seekdir from) noexcept {
    return lseek(fd(), distance, from);
}

template class basic_filebuf<char>;
template class basic_ifstream<char>;
template class basic_ofstream<char>;
template class basic_fstream<char>;
} // namespace std
