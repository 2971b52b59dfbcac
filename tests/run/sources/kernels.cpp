// Functions without undefined behaviour, on the standard library's templates.
#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline)) long

struct Shape {
  virtual ~Shape() = default;
  virtual long area() const = 0;
};
struct Named { long name = 3; virtual ~Named() = default; };
struct Square : virtual Named, Shape {
  long side;
  explicit Square(long side) : side(side) {}
  long area() const override { return side * side + name; }
};
__attribute__((noinline)) std::unique_ptr<Shape> make(long n) { return std::make_unique<Square>(n); }
long (Shape::*measure)() const = &Shape::area;

KERNEL k_virtual(long n) { return (*make(n).*measure)(); }

KERNEL k_vector(long n) {
  std::vector<int> numbers;
  for (int i = 0; i < n % 16; i++) numbers.push_back(i * 7 % 11);
  std::sort(numbers.begin(), numbers.end(), std::greater<>());
  return std::accumulate(numbers.begin(), numbers.end(), 0L, [](long a, int b) { return 3 * a + b; });
}

__attribute__((noinline)) std::optional<int> half(long n) {
  return n % 2 ? std::nullopt : std::optional<int>(n / 2);
}
KERNEL k_optional(long n) {
  std::variant<char, long> either = 'a';
  if (n > 3) either = n;
  return half(n).value_or(-1) + half(n + 1).value_or(-1) + std::visit([](auto x) -> long { return x; }, either);
}

KERNEL k_function(long n) {
  std::array<long, 5> kept{1, 2, n};
  std::function<long(long)> add = [kept](long x) { return x + kept[2]; };
  return add(4) + std::string_view("a few words").substr(n % 5).size();
}

KERNEL k_arrays(long n) {
  long *many = new long[n]();
  many[n - 1] = n;
  long last = many[0] + many[n - 1];
  delete[] many;
  return last;
}
