// Virtual calls, new and delete, static objects, and the containers that live in headers.
#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

struct Shape {
  virtual ~Shape() { ended++; }
  virtual double area() const = 0;
  static inline int ended = 0;
};

struct Square : Shape {
  explicit Square(char side) : side(side) {}
  double area() const override { return side * side; }
  char side;
};

struct Circle : Shape {
  explicit Circle(double radius) : radius(radius) {}
  double area() const override { return 3 * radius * radius; }
  double radius;
};

struct Announcer {
  explicit Announcer(const char *name) : name(name) { std::printf("%s begins\n", name); }
  ~Announcer() { std::printf("%s ends, after %d shapes\n", name, Shape::ended); }
  const char *name;
} global("global");

static std::optional<int> half(int n) { return n % 2 ? std::nullopt : std::optional(n / 2); }

int main(int argc, char **) {
  static Announcer local("local");
  std::vector<std::unique_ptr<Shape>> shapes;
  for (int i = 0; i < 4 * argc; i++)
    if (auto found = half(i * 7 % 10))
      shapes.push_back(std::make_unique<Square>(*found));
    else
      shapes.emplace_back(new Circle(i / 4.0));
  std::sort(shapes.begin(), shapes.end(), [](auto &a, auto &b) { return a->area() < b->area(); });
  double total = 0;
  std::function<void(const Shape &)> add = [&](const Shape &each) { total = total / 2 + each.area(); };
  for (auto &each : shapes)
    add(*each);
  auto shared = std::make_shared<std::array<int, 3>>();
  int *many = new int[argc]();
  std::printf("%g %d\n", total, many[0] + (*shared)[2]);
  delete[] many;
}
