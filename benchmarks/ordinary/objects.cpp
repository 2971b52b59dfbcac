// Ordinary C++: destructors, exceptions, virtual calls, new and delete.
#include <memory>
#include <optional>
#include <utility>

struct Guard { Guard(); ~Guard(); };
struct Shape { virtual ~Shape(); virtual int area() const = 0; };
struct Text { Text(); Text(const Text &); Text(Text &&) noexcept; ~Text(); char *data; long size; };
struct Error { int code; };
int work(int);
void tidy() noexcept;
Text make_text();
void print(const Text &);

int guarded(int x) { Guard g; return work(x); }
int two_guards(int x) { Guard a; work(x); Guard b; return work(x + 1); }
int swallowed(int x) { try { return work(x); } catch (...) { return -1; } }
int by_type(int x) { try { return work(x); } catch (const Error &e) { return e.code; } catch (int n) { return n; } }
int rethrown(int x) { try { return work(x); } catch (...) { tidy(); throw; } }
int thrower(int x) { if (x < 0) throw Error{x}; return x; }
int quiet(int x) noexcept { return work(x); }
static int inner(int x) { Guard g; return work(x); }
int through_inlining(int x) { try { return inner(x); } catch (int) { return 0; } }
int area_of(const Shape &s) { return s.area() + s.area(); }
void destroy(Shape *s) { delete s; }
int *boxed(int v) { return new int(v); }
int box_and_drop(int v) { int *p = new int(v); int r = *p; delete p; return r; }
int array_and_drop(int v) { int *p = new int[2]{v, 1}; int r = p[0] + p[1]; delete[] p; return r; }
Guard *made() { return new Guard; }
int owned(int v) { auto p = std::make_unique<int>(v); return work(*p); }
void reset(std::unique_ptr<int> &p) { p.reset(); }
void printed() { print(make_text()); }
Text forwarded() { Text t = make_text(); print(t); return t; }
int value_or(std::optional<int> o) { return o.value_or(3); }
std::pair<int, long> both(int a, long b) { return {a, b}; }
int once() { static int v = work(0); return v; }
int with_lambda(int x) { auto add = [&](int y) { x += y; }; add(1); add(work(x)); return x; }
