; The call gains dereferenceable_or_null, which makes an undef result UB.

declare ptr @reserve(i32) allocsize(0)

define ptr @f() {
  %r = call ptr @reserve(i32 8)
  ret ptr %r
}
