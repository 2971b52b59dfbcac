// Virtual calls, templates, exceptions and static initialisers.
void *operator new(decltype(sizeof 0));
void note(int);

struct Shape {
  virtual ~Shape() { note(0); }
  virtual double area() const = 0;
};
struct Named { virtual const char *name() { return "named"; } };
struct Square final : Shape, virtual Named {
  double side;
  explicit Square(double s) : side(s) {}
  double area() const override { return side * side; }
  const char *name() override { return "square"; }
};

template <class T, int N> struct Stack {
  T items[N];
  int size = 0;
  void push(const T &item) {
    if (size == N) throw N;
    items[size++] = item;
  }
};

enum class Mode : unsigned char { quiet, loud = 200 };
inline int &calls() { static int count = (note(1), 0); return count; }
thread_local Square unit(1);
double (Shape::*measure)() const = &Shape::area;

double sum(int n, Mode mode, bool &failed) {
  Stack<Shape *, 4> shapes;
  double total = unit.side;
  auto add = [&](Shape *shape) noexcept { total += (shape->*measure)(); };
  try {
    for (int i = 0; i < n; i++) shapes.push(new Square(i));
  } catch (int limit) {
    failed = limit > calls()++;
  } catch (...) {
    throw;
  }
  for (int i = 0; i < shapes.size; i++) {
    add(shapes.items[i]);
    if (mode == Mode::loud && dynamic_cast<Named *>(shapes.items[i])) delete shapes.items[i];
  }
  return total;
}
