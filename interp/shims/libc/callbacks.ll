; Functions that call back into the program.

define weak i32 @raise(i32 noundef %signal) {
entry:
  %handler = call ptr @raise.handler(i32 %signal)
  %is_ignored = icmp eq ptr %handler, null
  br i1 %is_ignored, label %done, label %handle
handle:
  call void %handler(i32 %signal)
  br label %done
done:
  ret i32 0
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

declare ptr @raise.handler(i32)
