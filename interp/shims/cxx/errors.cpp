// <system_error>, and what throws one: streams that are asked to, and <mutex>.
#include <cstring>
#include <ios>
#include <mutex>
#include <system_error>

namespace std {
error_category::~error_category() = default;
__cow_string error_category::_M_message(int number) const { return __cow_string(message(number)); }
error_condition error_category::default_error_condition(int number) const noexcept {
    return {number, *this};
}
bool error_category::equivalent(int number, const error_condition &condition) const noexcept {
    return default_error_condition(number) == condition;
}
bool error_category::equivalent(const error_code &code, int number) const noexcept {
    return *this == code.category() && code.value() == number;
}
error_condition error_code::default_error_condition() const noexcept {
    return category().default_error_condition(value());
}

namespace {
struct Generic : error_category {
    const char *name() const noexcept override { return "generic"; }
    string message(int number) const override { return strerror(number); }
};
struct System : Generic {
    const char *name() const noexcept override { return "system"; }
    error_condition default_error_condition(int number) const noexcept override {
        return {number, generic_category()};
    }
};
struct Streams : error_category {
    const char *name() const noexcept override { return "iostream"; }
    string message(int number) const override {
        return number == int(io_errc::stream) ? "iostream error" : "Unknown error";
    }
};

// The headers say that these are found without reading memory, so none can have a guard.
[[clang::no_destroy]] const Generic generic;
[[clang::no_destroy]] const System of_system;
[[clang::no_destroy]] const Streams of_streams;
} // namespace

const error_category &_V2::generic_category() noexcept { return generic; }
const error_category &_V2::system_category() noexcept { return of_system; }
const error_category &iostream_category() noexcept { return of_streams; }

system_error::~system_error() noexcept = default;
void __throw_system_error(int number) { throw system_error(number, generic_category()); }

ios_base::failure::failure(const string &text) : system_error(io_errc::stream, text) {}
ios_base::failure::failure(const string &text, const error_code &code) : system_error(code, text) {}
ios_base::failure::failure(const char *text, const error_code &code) : system_error(code, text) {}
ios_base::failure::~failure() noexcept {}
const char *ios_base::failure::what() const noexcept { return system_error::what(); }
void __throw_ios_failure(const char *text) { throw ios_base::failure(text); }
void __throw_ios_failure(const char *text, int number) {
    throw ios_base::failure(text, number ? error_code(number, system_category()) : io_errc::stream);
}

__thread void *__once_callable;
__thread void (*__once_call)();
extern "C" void __once_proxy() { __once_call(); }
} // namespace std
