// <exception>, <typeinfo>, <new> and the __cxa functions that throw and catch.
// abi.py matches types, so the virtual functions of type_info do nothing.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <typeinfo>
#include <unwind.h>

namespace {
struct alignas(16) Header { // before each thrown object
    std::type_info *type;
    void (*destroy)(void *);
    int references;
};

struct Throw { // one for each throw, since an exception_ptr may throw an object again
    union {
        _Unwind_Exception unwind;
        char room[32];
    };
    void *object;
    std::type_info *type;
    void *adjusted;
    Throw *outer;
    int handlers;
    bool is_rethrown;
};

const _Unwind_Exception_Class cxx_class = 0x474e5543432b2b00; // GNUCC++
Throw *caught;
int in_flight;

Header *header_of(void *object) { return static_cast<Header *>(object) - 1; }

void release(void *object) {
    Header *header = header_of(object);
    if (--header->references) return;
    if (header->destroy) header->destroy(object);
    std::free(header);
}

void report_and_abort() {
    if (caught)
        std::fprintf(stderr, "terminate called after throwing a %s\n", caught->type->name());
    try {
        if (caught) throw;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "  what():  %s\n", error.what());
    } catch (...) {
    }
    std::abort();
}

std::terminate_handler on_terminate = report_and_abort;
std::new_handler on_no_memory;
} // namespace

namespace __cxxabiv1 {
// The compiler emits the type_info of each fundamental type beside this destructor.
#define KIND(name, base) \
    struct name : base { \
        ~name(); \
    }; \
    name::~name() {}
KIND(__fundamental_type_info, std::type_info)
KIND(__array_type_info, std::type_info)
KIND(__function_type_info, std::type_info)
KIND(__enum_type_info, std::type_info)
KIND(__pointer_type_info, std::type_info)
KIND(__pointer_to_member_type_info, std::type_info)
KIND(__class_type_info, std::type_info)
KIND(__si_class_type_info, __class_type_info)
KIND(__vmi_class_type_info, __class_type_info)
struct __forced_unwind {
    virtual ~__forced_unwind();
}; // caught by the headers, and never thrown
__forced_unwind::~__forced_unwind() {}

extern "C" {
void *__cxa_allocate_exception(std::size_t size) noexcept {
    return new (std::malloc(sizeof(Header) + size)) Header{} + 1;
}

void __cxa_free_exception(void *object) noexcept { std::free(header_of(object)); }

__cxa_refcounted_exception *__cxa_init_primary_exception(void *object, std::type_info *type,
                                                         void (*destroy)(void *)) noexcept {
    *header_of(object) = {type, destroy, 0};
    return reinterpret_cast<__cxa_refcounted_exception *>(header_of(object));
}

void *__cxa_get_exception_ptr(void *exception) noexcept {
    return static_cast<Throw *>(exception)->adjusted;
}

void *__cxa_begin_catch(void *exception) noexcept {
    auto *thrown = static_cast<Throw *>(exception);
    if (!thrown->handlers++) {
        thrown->outer = caught;
        caught = thrown;
    }
    thrown->is_rethrown = false;
    in_flight--;
    return thrown->adjusted;
}

void __cxa_end_catch() {
    Throw *thrown = caught;
    if (--thrown->handlers) return;
    caught = thrown->outer;
    if (thrown->is_rethrown) return;
    void *object = thrown->object;
    std::free(thrown);
    release(object);
}

[[noreturn]] static void raise(Throw *thrown) {
    in_flight++;
    _Unwind_RaiseException(&thrown->unwind);
    __cxa_begin_catch(thrown);
    std::terminate();
}

[[noreturn]] static void throw_object(void *object) {
    auto *thrown = static_cast<Throw *>(std::calloc(1, sizeof(Throw)));
    thrown->unwind.exception_class = cxx_class;
    thrown->object = thrown->adjusted = object;
    thrown->type = header_of(object)->type;
    header_of(object)->references++;
    raise(thrown);
}

void __cxa_throw(void *object, std::type_info *type, void (*destroy)(void *)) {
    __cxa_init_primary_exception(object, type, destroy);
    throw_object(object);
}

void __cxa_rethrow() {
    if (!caught) std::terminate();
    if (caught->is_rethrown) throw_object(caught->object); // by a destructor, while it unwinds
    caught->is_rethrown = true;
    raise(caught);
}

std::type_info *__cxa_current_exception_type() { return caught ? caught->type : nullptr; }

void __cxa_call_unexpected(void *exception) {
    __cxa_begin_catch(exception);
    std::terminate();
}

void __cxa_bad_cast() { throw std::bad_cast(); }
void __cxa_bad_typeid() { throw std::bad_typeid(); }
void __cxa_throw_bad_array_new_length() { throw std::bad_array_new_length(); }
}
} // namespace __cxxabiv1

namespace std {
type_info::~type_info() {}
bool type_info::__is_pointer_p() const { return false; }
bool type_info::__is_function_p() const { return false; }
bool type_info::__do_catch(const type_info *, void **, unsigned) const { return false; }
bool type_info::__do_upcast(const __cxxabiv1::__class_type_info *, void **) const { return false; }

#define STANDARD(name) \
    name::~name() noexcept {} \
    const char *name::what() const noexcept { return "std::" #name; }
STANDARD(exception)
STANDARD(bad_exception)
STANDARD(bad_alloc)
STANDARD(bad_array_new_length)
STANDARD(bad_cast)
STANDARD(bad_typeid)
nested_exception::~nested_exception() noexcept {}

const nothrow_t nothrow{};
new_handler get_new_handler() noexcept { return on_no_memory; }
new_handler set_new_handler(new_handler handler) noexcept {
    return __exchange(on_no_memory, handler);
}
terminate_handler get_terminate() noexcept { return on_terminate; }
terminate_handler set_terminate(terminate_handler handler) noexcept {
    return __exchange(on_terminate, handler ? handler : report_and_abort);
}

void terminate() noexcept {
    on_terminate();
    abort();
}

int uncaught_exceptions() noexcept { return in_flight; }
bool uncaught_exception() noexcept { return in_flight; }

exception_ptr current_exception() noexcept {
    return exception_ptr(caught ? caught->object : nullptr);
}
void rethrow_exception(exception_ptr error) { __cxxabiv1::throw_object(error._M_exception_object); }

exception_ptr::exception_ptr(void *object) noexcept : _M_exception_object(object) { _M_addref(); }
void exception_ptr::_M_addref() noexcept {
    if (_M_exception_object) header_of(_M_exception_object)->references++;
}
void exception_ptr::_M_release() noexcept {
    if (_M_exception_object) release(__exchange(_M_exception_object, nullptr));
}
const type_info *exception_ptr::__cxa_exception_type() const noexcept {
    return header_of(_M_exception_object)->type;
}
} // namespace std
