// <iostream> for char, in the classic locale. The headers' templates do the work.
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ext/stdio_sync_filebuf.h>
#include <iomanip>
#include <istream>
#include <limits>
#include <locale>

// Room for an object that is built when it is first needed, and never destroyed.
template <class T> struct Room {
    alignas(T) char bytes[sizeof(T)];
    template <class... Arguments> T *build(Arguments... arguments) {
        return new (bytes) T(arguments...);
    }
};
Room<std::istream> standard_input asm("_ZSt3cin");
Room<std::ostream>
    standard_output asm("_ZSt4cout"), errors asm("_ZSt4cerr"), logged asm("_ZSt4clog");

namespace std {
// Locales. There is one.

namespace {
using Codecvt = codecvt<char, char, mbstate_t>;
const locale::facet *facets[16], *caches[16];
size_t ids;

template <class Facet> void install() {
    static Room<Facet> room;
    facets[Facet::id._M_id()] = room.build();
}
} // namespace

size_t locale::id::_M_id() const noexcept { return _M_index ? _M_index : _M_index = ++ids; }
locale::facet::~facet() {}
__c_locale locale::facet::_S_get_c_locale() { return nullptr; }
void locale::_Impl::_M_install_cache(const facet *cache, size_t index) { caches[index] = cache; }

locale::locale() noexcept {
    static Room<_Impl> room;
    _M_impl = reinterpret_cast<_Impl *>(room.bytes);
    if (_M_impl->_M_facets) return;
    _M_impl->_M_facets = facets;
    _M_impl->_M_caches = caches;
    _M_impl->_M_facets_size = size(facets);
    install<std::ctype<char>>();
    install<Codecvt>();
    install<numpunct<char>>();
    install<num_put<char>>();
    install<num_get<char>>();
}
locale::locale(const locale &other) noexcept : _M_impl(other._M_impl) {}
locale::~locale() noexcept {}
const locale &locale::operator=(const locale &) noexcept { return *this; }
bool locale::operator==(const locale &) const noexcept { return true; }
string locale::name() const { return "C"; }
locale::locale(const char *name) : locale() {
    if (!name || *name && strcmp(name, "C") && strcmp(name, "POSIX"))
        __throw_runtime_error("locale::facet::_S_create_c_locale name not valid");
}
locale locale::global(const locale &same) { return same; }
const locale &locale::classic() {
    static const locale only;
    return only;
}

locale::id ctype<char>::id;
const ctype_base::mask *ctype<char>::classic_table() noexcept { return *__ctype_b_loc(); }
ctype<char>::ctype(const mask *, bool, size_t references)
    : facet(references), _M_c_locale_ctype(), _M_del(), _M_toupper(), _M_tolower(),
      _M_table(classic_table()), _M_widen_ok(), _M_widen(), _M_narrow(), _M_narrow_ok(1) {}
ctype<char>::~ctype() {}
void ctype<char>::_M_widen_init() const {} // so do_widen is asked each time
char ctype<char>::do_toupper(char letter) const { return ::toupper(letter); }
char ctype<char>::do_tolower(char letter) const { return ::tolower(letter); }
const char *ctype<char>::do_toupper(char *at, const char *end) const {
    for (; at < end; at++) *at = do_toupper(*at);
    return end;
}
const char *ctype<char>::do_tolower(char *at, const char *end) const {
    for (; at < end; at++) *at = do_tolower(*at);
    return end;
}

locale::id Codecvt::id;
Codecvt::codecvt(size_t references) : __codecvt_abstract_base(references), _M_c_locale_codecvt() {}
Codecvt::~codecvt() {}
bool Codecvt::do_always_noconv() const noexcept { return true; }
int Codecvt::do_encoding() const noexcept { return 1; }
int Codecvt::do_max_length() const noexcept { return 1; }
int Codecvt::do_length(mbstate_t &, const char *from, const char *end, size_t most) const {
    return min<size_t>(end - from, most);
}
Codecvt::result Codecvt::do_unshift(mbstate_t &, char *to, char *, char *&next) const {
    return next = to, noconv;
}
#define UNCONVERTED(name) \
    Codecvt::result Codecvt::name(mbstate_t &, const char *from, const char *, const char *&rest, \
                                  char *to, char *, char *&next) const { \
        return rest = from, next = to, noconv; \
    }
UNCONVERTED(do_in)
UNCONVERTED(do_out)

const char *__num_base::_S_atoms_in = "-+xX0123456789abcdefABCDEF";
const char *__num_base::_S_atoms_out = "-+xX0123456789abcdef0123456789ABCDEF";

template <> numpunct<char>::~numpunct() {}
template <> void numpunct<char>::_M_initialize_numpunct(__c_locale) {
    _M_data = new __numpunct_cache<char>;
    _M_data->_M_grouping = "";
    _M_data->_M_decimal_point = '.';
    _M_data->_M_thousands_sep = ',';
    _M_data->_M_truename = "true";
    _M_data->_M_falsename = "false";
}

void __num_base::_S_format_float(const ios_base &stream, char *format, char size) noexcept {
    ios_base::fmtflags flags = stream.flags(), style = flags & ios_base::floatfield;
    *format++ = '%';
    if (flags & ios_base::showpos) *format++ = '+';
    if (flags & ios_base::showpoint) *format++ = '#';
    if (style != ios_base::floatfield) format = stpcpy(format, ".*");
    if (size) *format++ = size;
    const char *letters = style == ios_base::fixed        ? "ff"
                          : style == ios_base::scientific ? "eE"
                          : style                         ? "aA"
                                                          : "gG";
    *format++ = letters[bool(flags & ios_base::uppercase)];
    *format = 0;
}

#define READ_REAL(Real, convert) \
    template <> \
    void __convert_to_v(const char *text, Real &value, ios_base::iostate &state, \
                        const __c_locale &) noexcept { \
        char *end; \
        value = convert(text, &end); \
        if (end == text || *end) value = 0, state = ios_base::failbit; \
        if (__builtin_isinf(value)) \
            value = numeric_limits<Real>::max() * (value < 0 ? -1 : 1), state = ios_base::failbit; \
    }
READ_REAL(float, strtof)
READ_REAL(double, strtod)
READ_REAL(long double, strtold)

// Streams.

ios_base::ios_base() noexcept
    : _M_precision(), _M_width(), _M_flags(), _M_exception(), _M_streambuf_state(), _M_callbacks(),
      _M_word_size(_S_local_word_size), _M_word(_M_local_word) {}
ios_base::~ios_base() {}
void ios_base::_M_call_callbacks(event) noexcept {}
void ios_base::_M_dispose_callbacks() noexcept {}
locale ios_base::imbue(const locale &) noexcept { return _M_ios_locale; }
int ios_base::xalloc() noexcept {
    static int taken = 4; // libstdc++ keeps the first for itself
    return taken++;
}
bool ios_base::sync_with_stdio(bool) { return true; }

void ios_base::_M_init() noexcept {
    _M_precision = 6;
    _M_width = 0;
    _M_flags = skipws | dec;
}

void ios_base::_M_swap(ios_base &other) noexcept {
    std::swap(_M_precision, other._M_precision);
    std::swap(_M_width, other._M_width);
    std::swap(_M_flags, other._M_flags);
    std::swap(_M_exception, other._M_exception);
    std::swap(_M_streambuf_state, other._M_streambuf_state);
    std::swap(_M_local_word, other._M_local_word);
}
void ios_base::_M_move(ios_base &other) noexcept { _M_swap(other); }

ios_base::Init::~Init() {}
ios_base::Init::Init() {
    static bool is_done;
    if (__exchange(is_done, true)) return;
    static Room<__gnu_cxx::stdio_sync_filebuf<char>> input, output, error;
    ostream *out = standard_output.build(output.build(stdout));
    ostream *err = errors.build(error.build(stderr));
    logged.build(err->rdbuf());
    standard_input.build(input.build(stdin))->tie(out);
    err->tie(out);
    err->setf(unitbuf);
}

// Newer headers leave it to the library to set the streams up.
__attribute__((init_priority(101))) static ios_base::Init early;
void ios_base_library_init() {}

// The headers declare these for char, and leave them out.

namespace {
// Gives up to `most` characters to `keep`. The result is the one that it stopped at, still unread.
template <class Stops, class Keep>
int read_until(istream &in, streamsize most, Stops stops, Keep keep) {
    int next = in.rdbuf()->sgetc();
    for (; most && next != EOF && !stops(next); most--, next = in.rdbuf()->snextc()) keep(next);
    if (next == EOF) in.setstate(ios_base::eofbit);
    return next;
}

template <class Keep> streamsize read_line(istream &in, streamsize most, int last, Keep keep) {
    streamsize count = 0;
    int next =
        read_until(in, most, [=](int c) { return c == last; }, [&](char c) { keep(c), count++; });
    if (next != EOF && next == last)
        in.rdbuf()->sbumpc(), count++;
    else if (next != EOF || !count)
        in.setstate(ios_base::failbit);
    return count;
}

template <class Keep> void read_word(istream &in, streamsize most, Keep keep) {
    bool is_empty = true;
    read_until(
        in, most, [](int c) { return ::isspace(c); }, [&](char c) { keep(c), is_empty = false; });
    in.width(0);
    if (is_empty) in.setstate(ios_base::failbit);
}

const streamsize endless = numeric_limits<streamsize>::max();
} // namespace

template <> istream &getline(istream &in, string &line, char last) {
    if (istream::sentry(in, true)) {
        line.clear();
        read_line(in, endless, (unsigned char)last, [&](char c) { line += c; });
    }
    return in;
}

template <> istream &operator>>(istream &in, string &word) {
    if (istream::sentry(in, false)) {
        word.clear();
        read_word(in, in.width() > 0 ? in.width() : endless, [&](char c) { word += c; });
    }
    return in;
}

void __istream_extract(istream &in, char *to, streamsize room) {
    if (!istream::sentry(in, false)) return;
    read_word(in, (in.width() > 0 ? min(in.width(), room) : room) - 1, [&](char c) { *to++ = c; });
    *to = 0;
}

template <> istream &istream::getline(char *to, streamsize room, char last) {
    _M_gcount = 0;
    if (sentry(*this, true))
        _M_gcount = read_line(*this, max<streamsize>(room - 1, 0), (unsigned char)last,
                              [&](char c) { *to++ = c; });
    if (room > 0) *to = 0;
    return *this;
}

template <> istream &istream::ignore(streamsize most, int last) {
    _M_gcount = 0;
    if (!sentry(*this, true)) return *this;
    for (int next = EOF - 1; _M_gcount < most && next != last; _M_gcount++)
        if ((next = rdbuf()->sbumpc()) == EOF) return setstate(eofbit), *this;
    return *this;
}
template <> istream &istream::ignore(streamsize most) { return ignore(most, EOF); }

template <> streamsize __copy_streambufs_eof(streambuf *from, streambuf *to, bool &is_at_end) {
    streamsize count = 0;
    int next = from->sgetc();
    for (; next != EOF && to->sputc(next) != EOF; next = from->snextc()) count++;
    is_at_end = next == EOF;
    return count;
}

template class numpunct<char>;
template class num_put<char>;
template class num_get<char>;
template class basic_streambuf<char>;
template class basic_ios<char>;
template class basic_ostream<char>;
template class basic_istream<char>;
template class basic_iostream<char>;
template streamsize __copy_streambufs(streambuf *, streambuf *);
template ostream &__ostream_insert(ostream &, const char *, streamsize);
template ostream &endl(ostream &);
template ostream &ends(ostream &);
template ostream &flush(ostream &);
template istream &ws(istream &);
template istream &getline(istream &, string &);

#define FACET(...) \
    template const __VA_ARGS__ &use_facet<__VA_ARGS__>(const locale &); \
    template bool has_facet<__VA_ARGS__>(const locale &);
FACET(Codecvt)
FACET(ctype<char>)
FACET(numpunct<char>)
FACET(num_put<char>)
FACET(num_get<char>)

#define OUT(Type) template ostream &operator<<(ostream &, Type);
#define IN(Type) template istream &operator>>(istream &, Type);
OUT(char)
OUT(signed char)
OUT(unsigned char)
OUT(const string &)
OUT(const char *)
OUT(const signed char *)
OUT(const unsigned char *)
OUT(_Setw)
OUT(_Setprecision)
OUT(_Setbase)
OUT(_Setfill<char>)
OUT(_Setiosflags)
OUT(_Resetiosflags)
IN(char &)
IN(signed char &)
IN(unsigned char &)
IN(_Setw)
IN(_Setprecision)
IN(_Setbase)
IN(_Setfill<char>)
IN(_Setiosflags)
IN(_Resetiosflags)

#define INSERT(Type) template ostream &ostream::_M_insert(Type);
#define EXTRACT(Type) template istream &istream::_M_extract(Type &);
#define BOTH(Type) \
    INSERT(Type) \
    EXTRACT(Type)
BOTH(bool)
BOTH(long)
BOTH(unsigned long)
BOTH(long long)
BOTH(unsigned long long)
BOTH(double)
BOTH(long double)
INSERT(const void *)
EXTRACT(unsigned short)
EXTRACT(unsigned)
EXTRACT(float)
EXTRACT(void *)
} // namespace std

template class __gnu_cxx::stdio_sync_filebuf<char>;

// Floats are printed between two changes of the thread's locale.
extern "C" __locale_t __uselocale(__locale_t) noexcept { return nullptr; }
