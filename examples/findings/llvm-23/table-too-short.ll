; The table has seven entries, and no test keeps the eighth value out.

target datalayout = "n8:16:32:64"

define i3 @f(i3 %x) {
entry:
  switch i3 %x, label %other [
    i3 0, label %listed
    i3 1, label %one
    i3 3, label %three
  ]
other:
  ret i3 1
listed:
  ret i3 0
one:
  ret i3 0
three:
  ret i3 0
}
