; Unwinding. The verdicts are model-labelled.

@int_type = external constant ptr
@other_type = external constant ptr
declare void @any()
declare void @other()
declare void @never_throws() nounwind
declare i32 @personality(...)
define void @passes_on() {
  call void @any()
  ret void
}

; A handler runs on some input.
; EXPECT llvm: refuted
define i32 @src.handler_changed() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
define i32 @tgt.handler_changed() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i32 2
}

; Also where the exception comes through a defined function.
; EXPECT llvm: refuted
define i32 @src.through_a_body() personality ptr @personality {
  invoke void @passes_on() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
define i32 @tgt.through_a_body() personality ptr @personality {
  invoke void @passes_on() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i32 2
}

; The handler of a nounwind callee is dead.
; EXPECT llvm: holds
define i32 @src.nounwind_callee() personality ptr @personality {
  invoke void @never_throws() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
define i32 @tgt.nounwind_callee() personality ptr @personality {
  call void @never_throws()
  ret i32 0
}

; A cleanup that only resumes does nothing.
; EXPECT llvm: holds
define void @src.empty_cleanup() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define void @tgt.empty_cleanup() personality ptr @personality {
  call void @any()
  ret void
}

; Memory at the unwinding counts.
; EXPECT llvm: refuted
define void @src.cleanup_lost(ptr noundef %p) personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i8 1, ptr %p
  resume { ptr, i32 } %e
}
define void @tgt.cleanup_lost(ptr noundef %p) personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; Unless the caller has said that it does not.
; EXPECT llvm: holds
define void @src.dead_on_unwind(ptr noundef noalias dead_on_unwind %p) personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i8 1, ptr %p
  resume { ptr, i32 } %e
}
define void @tgt.dead_on_unwind(ptr noundef noalias dead_on_unwind %p) personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; Unwinding is another outcome than returning.
; EXPECT llvm: refuted
define void @src.swallowed() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define void @tgt.swallowed() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret void
}

; The clause says which exceptions are caught.
; EXPECT llvm: refuted
define i32 @src.other_clause() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr @int_type
  ret i32 1
}
define i32 @tgt.other_clause() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr @other_type
  ret i32 1
}

; LLVM may enter a pad for any exception, so it may make a cleanup of a filter that never matches,
; EXPECT llvm: unknown
define i32 @src.idle_filter() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } filter [1 x ptr] [ptr null]
  ret i32 1
}
define i32 @tgt.idle_filter() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } cleanup
  ret i32 1
}

; and take an unreachable pad to rule out all of them.
; EXPECT llvm: unknown
define void @src.unreachable_pad() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret void
pad:
  landingpad { ptr, i32 } catch ptr @int_type
  unreachable
}
define void @tgt.unreachable_pad() personality ptr @personality {
  call void @any() nounwind
  ret void
}

; A pad that tests its selector lets the others pass.
; EXPECT llvm: refuted
define i32 @src.catches_more() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @int_type
  %selector = extractvalue { ptr, i32 } %e, 1
  %id = call i32 @llvm.eh.typeid.for(ptr @int_type)
  %is_int = icmp eq i32 %selector, %id
  br i1 %is_int, label %ok, label %other
other:
  resume { ptr, i32 } %e
}
define i32 @tgt.catches_more() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i32 0
}

; A caller of unknown code may unwind.
; EXPECT llvm: refuted
define void @src.nounwind_added() {
  call void @any()
  ret void
}
define void @tgt.nounwind_added() nounwind {
  call void @any()
  ret void
}

; Only the invoke's exception can be caught. That of the plain call would be UB.
; EXPECT llvm: holds
define void @src.dropped_beside_invoke() nounwind personality ptr @personality {
  call void @any() willreturn memory(none)
  invoke void @never_throws() to label %ok unwind label %pad
ok:
  ret void
pad:
  landingpad { ptr, i32 } cleanup
  ret void
}
define void @tgt.dropped_beside_invoke() nounwind {
  call void @never_throws()
  ret void
}

; EXPECT llvm: refuted
define i1 @src.dropped_invoke() nounwind personality ptr @personality {
  invoke void @any() willreturn memory(none) to label %ok unwind label %pad
ok:
  ret i1 false
pad:
  landingpad { ptr, i32 } catch ptr null
  ret i1 true
}
define i1 @tgt.dropped_invoke() nounwind {
  ret i1 false
}

declare i32 @vote() convergent

; Nothing says what the other threads go on to do when one of them unwinds.
; EXPECT llvm: unknown
define void @src.convergent-cleanup() personality ptr @votes.personality {
  %v = invoke i32 @vote() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define void @tgt.convergent-cleanup() personality ptr @votes.personality {
  %v = call i32 @vote()
  ret void
}

declare i32 @votes.personality()
