// What <complex> and <random> leave to the library.
#include <complex>
#include <random>
#include <sys/random.h>

namespace std {
#define COMPLEX(Real) \
    template ostream &operator<<(ostream &, const complex<Real> &); \
    template istream &operator>>(istream &, complex<Real> &);
COMPLEX(float)
COMPLEX(double)
COMPLEX(long double)

void random_device::_M_init(const string &) {}
void random_device::_M_fini() {}
random_device::result_type random_device::_M_getval() {
    result_type number;
    getrandom(&number, sizeof number, 0);
    return number;
}
} // namespace std
