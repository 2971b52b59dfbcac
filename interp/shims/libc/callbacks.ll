; Functions that call back into the program.

define weak i32 @raise(i32 noundef %signal) {
entry:
  %info = alloca [128 x i8], align 8
  %mask = alloca i64
  %handler = call ptr @raise.handler(i32 %signal, ptr %info, ptr %mask)
  %is_ignored = icmp eq ptr %handler, null
  br i1 %is_ignored, label %done, label %handle
handle:
  %named = load i32, ptr %info
  %takes_info = icmp ne i32 %named, 0
  br i1 %takes_info, label %three, label %one
one:
  call void %handler(i32 %signal)
  br label %unblock
three:
  call void %handler(i32 %signal, ptr %info, ptr null)
  br label %unblock
unblock:
  call i32 @sigprocmask(i32 2, ptr %mask, ptr null)
  br label %done
done:
  ret i32 0
}

define weak i32 @kill(i32 noundef %process, i32 noundef %signal) {
  call void @kill.check(i32 %process)
  %status = call i32 @raise(i32 %signal)
  ret i32 %status
}

define weak i32 @sigprocmask(i32 noundef %how, ptr noundef %new, ptr noundef %old) {
entry:
  %status = call i32 @sigprocmask.set(i32 %how, ptr %new, ptr %old)
  br label %test
test:
  %signal = call i32 @sigprocmask.pending()
  %is_none = icmp eq i32 %signal, 0
  br i1 %is_none, label %done, label %deliver
deliver:
  call i32 @raise(i32 %signal)
  br label %test
done:
  ret i32 %status
}

; Where `abort` goes on if SIGABRT has a handler.
define weak void @abort.handled() {
  call i32 @raise(i32 6)
  call void @abort.unhandled()
  unreachable
}

define weak i32 @pthread_once(ptr noundef %once, ptr noundef %routine) {
entry:
  %state = load i32, ptr %once
  %is_first = icmp eq i32 %state, 0
  br i1 %is_first, label %first, label %done
first:
  call void %routine()
  store i32 2, ptr %once
  br label %done
done:
  ret i32 0
}

define weak void @_Unwind_DeleteException(ptr noundef %exception) {
entry:
  %field = getelementptr inbounds i8, ptr %exception, i32 8
  %cleanup = load ptr, ptr %field
  %has_none = icmp eq ptr %cleanup, null
  br i1 %has_none, label %done, label %clean
clean:
  call void %cleanup(i32 1, ptr %exception)
  br label %done
done:
  ret void
}

declare ptr @raise.handler(i32, ptr, ptr)
declare void @kill.check(i32)
declare i32 @sigprocmask.set(i32, ptr, ptr)
declare i32 @sigprocmask.pending()
declare void @abort.unhandled()
