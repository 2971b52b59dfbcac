#include <cstdio>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <unordered_set>

struct Top { virtual ~Top() {} int top = 1; };
struct Left : virtual Top { int left = 2; };
struct Right : virtual Top { int right = 3; };
struct Hidden { virtual ~Hidden() {} };
struct Bottom : Left, Right, private Hidden { Hidden *hidden() { return this; } };
struct Noisy { ~Noisy() { std::printf("unwinding %d\n", std::uncaught_exceptions()); } };

template <class Action> void attempt(Action action) {
    try {
        Noisy noisy;
        action();
    } catch (const Hidden &) { std::puts("hidden");
    } catch (Right right) { std::printf("right %d %d\n", right.right, right.top);
    } catch (const Right *right) { std::printf("pointer %d\n", right ? right->right : 0);
    } catch (const char *text) { std::puts(text);
    } catch (long number) { std::printf("long %ld\n", number);
    } catch (const std::exception &error) { std::printf("%s: %s\n", typeid(error).name(), error.what());
    } catch (...) { std::puts("something else"); }
}

int counted(bool fails) {
    static int value = fails ? throw 1 : 7;
    return value;
}

int main() {
    Bottom bottom;
    Left plain, *volatile left = &bottom;
    Top *volatile top = &bottom;
    Hidden *volatile hidden = bottom.hidden();
    std::printf("%d %d %d\n", dynamic_cast<Right *>(left)->right, dynamic_cast<Bottom *>(top) == &bottom,
                !dynamic_cast<Left *>(hidden));
    attempt([&] { throw bottom; });
    attempt([&] { throw &bottom; });
    attempt([] { throw nullptr; });
    attempt([] { throw "text"; });
    attempt([] { throw 5L; });
    attempt([] { counted(true); });
    attempt([&] { dynamic_cast<Right &>(*(left = &plain)); });
    attempt([] { std::string("ab").substr(3); });
    attempt([] { std::function<void()>()(); });
    attempt([] { std::shared_ptr<int>(std::weak_ptr<int>()); });
    std::exception_ptr kept;
    try { std::stoi("x"); } catch (...) { kept = std::current_exception(); }
    attempt([&] { try { std::rethrow_exception(kept); } catch (...) { try { throw; } catch (...) { throw; } } });
    attempt([] { std::rethrow_exception(std::make_exception_ptr(std::range_error("made"))); });

    std::map<int, int> tree;
    unsigned random = counted(false), sum = 0;
    for (int step = 0; step < 120; step++) {
        int key = (random = random * 1103515245 + 12345) >> 16 & 31;
        if (!tree.erase(key)) tree[key] = step;
        sum = sum * 31 + (tree.empty() ? 0 : tree.begin()->first + tree.rbegin()->second);
    }
    for (auto [key, value] : tree) std::printf("%d ", key);
    std::unordered_set<std::string> table;
    for (int size = 1; size < 16; size++) table.insert(std::string(size, 'a' + size));
    for (auto &word : table) std::printf("%zu ", word.size());
    std::list<int> one{3, 1, 2}, other{9, 8};
    one.sort(), one.splice(++one.begin(), other), one.reverse(), one.swap(other);
    for (int item : other) std::printf("%d ", item);
    std::printf("%u\n", sum);
}
