// <chrono>, and call_once for one thread.
#include <chrono>
#include <ctime>
#include <mutex>

namespace std {
static chrono::nanoseconds read(clockid_t clock) {
    timespec now;
    clock_gettime(clock, &now);
    return chrono::seconds(now.tv_sec) + chrono::nanoseconds(now.tv_nsec);
}

chrono::system_clock::time_point chrono::system_clock::now() noexcept {
    return time_point(read(CLOCK_REALTIME));
}
chrono::steady_clock::time_point chrono::steady_clock::now() noexcept {
    return time_point(read(CLOCK_MONOTONIC));
}

__thread void *__once_callable;
__thread void (*__once_call)();
extern "C" void __once_proxy() { __once_call(); }
} // namespace std
