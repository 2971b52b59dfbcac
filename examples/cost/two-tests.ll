declare void @work()

; if (s->mode == 300 || s->mode == 700) work();
define void @if_open(ptr %s) {
  %mode = load i32, ptr %s, align 4
  %reads = icmp eq i32 %mode, 300
  br i1 %reads, label %open, label %second
second:
  %writes = icmp eq i32 %mode, 700
  br i1 %writes, label %open, label %done
open:
  call void @work()
  br label %done
done:
  ret void
}
