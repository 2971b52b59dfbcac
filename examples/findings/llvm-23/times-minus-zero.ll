; The product is taken to be minus zero or a NaN, and so poison, though a negative number gives plus zero.

define nofpclass(nan nzero) half @f(half %x) {
  %r = fmul half %x, -0.0
  ret half %r
}
