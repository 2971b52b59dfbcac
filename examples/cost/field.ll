; if (s->state != 2) return -1; return 0;
define i32 @is_ready(ptr %s) {
  %state = load i32, ptr %s, align 4
  %other = icmp ne i32 %state, 2
  br i1 %other, label %no, label %yes
no:
  ret i32 -1
yes:
  ret i32 0
}
