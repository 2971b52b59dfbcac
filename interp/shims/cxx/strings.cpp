// <string>, <stdexcept>, and the functions through which the headers throw.
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace std {
template class allocator<char>;
template class allocator<wchar_t>;
template class basic_string<char>;
template class basic_string<wchar_t>;
template string operator+(const char *, const string &);
template string operator+(char, const string &);
template string operator+(const string &, const string &);
template wstring operator+(const wchar_t *, const wstring &);
template wstring operator+(wchar_t, const wstring &);
template wstring operator+(const wstring &, const wstring &);

// Their memory needs no lock, with one thread.
_Sp_locker::_Sp_locker(const void *) noexcept {}
_Sp_locker::_Sp_locker(const void *, const void *) noexcept {}
_Sp_locker::~_Sp_locker() {}

void __glibcxx_assert_fail(const char *file, int line, const char *function,
                           const char *test) noexcept {
    fprintf(stderr, "%s:%d: %s: Assertion '%s' failed.\n", file, line, function, test);
    __builtin_abort();
}

// The message of an exception. Each has its own copy.
__cow_string::__cow_string(const char *text, size_t length) {
    char *copy = new char[length + 1];
    *static_cast<char *>(mempcpy(copy, text, length)) = 0;
    _M_p = copy;
}
__cow_string::__cow_string(const string &text) : __cow_string(text.data(), text.size()) {}
__cow_string::__cow_string(const __cow_string &other) noexcept
    : __cow_string(other._M_p, strlen(other._M_p)) {}
__cow_string::~__cow_string() { delete[] _M_p; }
__cow_string &__cow_string::operator=(const __cow_string &other) noexcept {
    __cow_string copy(other);
    swap(_M_p, copy._M_p);
    return *this;
}

#define WITH_MESSAGE(name) \
    name::name(const string &text) : _M_msg(text) {} \
    name::name(const char *text) : _M_msg(text, strlen(text)) {} \
    name::name(const name &other) noexcept : _M_msg(other._M_msg) {} \
    name::name(name &&other) noexcept : _M_msg(other._M_msg) {} \
    name &name::operator=(const name &other) noexcept { return _M_msg = other._M_msg, *this; } \
    name &name::operator=(name &&other) noexcept { return _M_msg = other._M_msg, *this; } \
    name::~name() noexcept {} \
    const char *name::what() const noexcept { return _M_msg._M_p; } \
    void __throw_##name(const char *text) { throw name(text); }
WITH_MESSAGE(logic_error)
WITH_MESSAGE(runtime_error)

#define DERIVED(name, base) \
    name::name(const string &text) : base(text) {} \
    name::name(const char *text) : base(text) {} \
    name::~name() noexcept {} \
    void __throw_##name(const char *text) { throw name(text); }
DERIVED(domain_error, logic_error)
DERIVED(invalid_argument, logic_error)
DERIVED(length_error, logic_error)
DERIVED(out_of_range, logic_error)
DERIVED(range_error, runtime_error)
DERIVED(overflow_error, runtime_error)
DERIVED(underflow_error, runtime_error)

void __throw_out_of_range_fmt(const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    throw out_of_range(text);
}

#define PLAIN(name) \
    void __throw_##name() { throw name(); }
PLAIN(bad_exception)
PLAIN(bad_alloc)
PLAIN(bad_array_new_length)
PLAIN(bad_cast)
PLAIN(bad_typeid)
PLAIN(bad_function_call)

bad_function_call::~bad_function_call() noexcept {}
const char *bad_function_call::what() const noexcept { return "bad_function_call"; }
bad_weak_ptr::~bad_weak_ptr() noexcept {}
const char *bad_weak_ptr::what() const noexcept { return "bad_weak_ptr"; }
bool _Sp_make_shared_tag::_S_eq(const type_info &type) noexcept {
    return type == typeid(_Sp_make_shared_tag);
}
} // namespace std
