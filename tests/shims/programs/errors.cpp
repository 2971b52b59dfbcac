#include <cstdio>
#include <fstream>
#include <mutex>
#include <shared_mutex>
#include <system_error>

int main() {
    try {
        throw std::system_error(ENOENT, std::system_category(), "open");
    } catch (const std::system_error &e) {
        std::printf("%s %d\n", e.what(), e.code() == std::errc::no_such_file_or_directory);
    }
    try {
        std::ifstream("absent").exceptions(std::ios::failbit);
    } catch (const std::ios::failure &e) {
        std::puts(e.what());
    }
    std::once_flag once;
    for (int i = 0; i < 2; i++) std::call_once(once, [] { std::puts("once"); });
    std::shared_mutex mutex;
    std::shared_lock reader(mutex);
    std::printf("%d %ls\n", mutex.try_lock(), (L"wide and not " + std::wstring(3, L'x')).c_str());
}
