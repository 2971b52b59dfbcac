; The native half of noalias.py. It is compiled together with runtime.ll.

define internal ptr @record(ptr %table, i64 %level) alwaysinline {
  %at = getelementptr i8, ptr %table, i64 $TRACKER
  %first = load ptr, ptr %at
  %record = getelementptr [$RECORD x i8], ptr %first, i64 %level
  ret ptr %record
}

define internal ptr @flags_of(ptr %table, ptr %record, i64 %offset) alwaysinline {
  %first = call ptr @record(ptr %table, i64 0)
  %start = call i64 @get(ptr %record, i64 $MAP)
  %map = getelementptr i8, ptr %first, i64 %start
  %flags = getelementptr i8, ptr %map, i64 %offset
  ret ptr %flags
}

; A bit for each level that a pointer is based on. It is -1 for one with a tag of the machine's.
define internal i64 @levels_under(ptr %table, i64 %provenance) alwaysinline {
start:
  %high = lshr i64 %provenance, 32
  %tag = and i64 %high, $TAG_MASK
  %is_ours = icmp uge i64 %tag, $FIRST_TAG
  br i1 %is_ours, label %ours, label %other
ours:
  %level = sub i64 %tag, $FIRST_TAG
  %record = call ptr @record(ptr %table, i64 %level)
  %levels = call i64 @get(ptr %record, i64 $BASED_ON)
  ret i64 %levels
other:
  %is_tagged = icmp ne i64 %tag, 0
  %all = sext i1 %is_tagged to i64
  ret i64 %all
}

define internal void @log(ptr %record, i64 %offset, i64 %count) alwaysinline {
start:
  %end = add i64 %offset, %count
  %low = call i64 @get(ptr %record, i64 $LOW)
  %high = call i64 @get(ptr %record, i64 $HIGH)
  %lower = call i64 @llvm.umin.i64(i64 %low, i64 %offset)
  %higher = call i64 @llvm.umax.i64(i64 %high, i64 %end)
  call void @set(ptr %record, i64 $LOW, i64 %lower)
  call void @set(ptr %record, i64 $HIGH, i64 %higher)
  %logged = call i64 @get(ptr %record, i64 $LOGGED)
  call void @add(ptr %record, i64 $LOGGED, i64 1)
  %has_room = icmp ult i64 %logged, $MOST_LOGGED
  br i1 %has_room, label %write, label %done
write:
  %log = getelementptr i8, ptr %record, i64 $LOG
  %entry = getelementptr [2 x i64], ptr %log, i64 %logged
  call void @set(ptr %entry, i64 0, i64 %offset)
  call void @set(ptr %entry, i64 8, i64 %count)
  br label %done
done:
  ret void
}

; `Tracker.push`. It gives the provenance with the parameter's tag, or -1 if it cannot.
define i64 @begin_tracking(ptr %table, i64 %address, i64 %provenance, i64 %depth, i64 %parameter, i64 %written) {
start:
  %number = and i64 %provenance, $NUMBER_MASK
  %row = call ptr @row(ptr %table, i64 %number)
  %found = call i64 @get(ptr %row, i64 $NUMBER)
  %is_gone = icmp ne i64 %found, %number
  %is_null = icmp eq i64 %number, 0
  %is_wildcard = icmp uge i64 %provenance, $IS_FROM_INTEGER
  %is_none = or i1 %is_gone, %is_null
  %has_nothing = or i1 %is_none, %is_wildcard
  br i1 %has_nothing, label %same, label %check
check:
  %older = call i64 @levels_under(ptr %table, i64 %provenance)
  %level = call i64 @get(ptr %table, i64 $TRACKED)
  %is_foreign = icmp eq i64 %older, -1
  %is_full = icmp uge i64 %level, $LEVELS
  %cannot = or i1 %is_foreign, %is_full
  br i1 %cannot, label %fail, label %place
place:
  %is_first = icmp eq i64 %level, 0
  %below = call i64 @llvm.usub.sat.i64(i64 %level, i64 1)
  %previous = call ptr @record(ptr %table, i64 %below)
  %previous.end = call i64 @get(ptr %previous, i64 $MAP_END)
  %map = select i1 %is_first, i64 $MAPS, i64 %previous.end
  %size = call i64 @get(ptr %row, i64 $SIZE)
  %padded = add i64 %size, 8
  %map.end = add i64 %map, %padded
  %limit = call i64 @get(ptr %table, i64 $TRACKER_END)
  %fits = icmp ule i64 %map.end, %limit
  br i1 %fits, label %push, label %fail
push:
  %record = call ptr @record(ptr %table, i64 %level)
  %base = call i64 @get(ptr %row, i64 $BASE)
  %readable = call i64 @get(ptr %row, i64 $READABLE)
  %writable = call i64 @get(ptr %row, i64 $WRITABLE)
  %own = shl i64 1, %level
  %levels = or i64 %older, %own
  call void @set(ptr %record, i64 $OF, i64 %number)
  call void @set(ptr %record, i64 $START, i64 %base)
  call void @set(ptr %record, i64 $CAN_READ, i64 %readable)
  call void @set(ptr %record, i64 $CAN_WRITE, i64 %writable)
  call void @set(ptr %record, i64 $MAP, i64 %map)
  call void @set(ptr %record, i64 $MAP_END, i64 %map.end)
  call void @set(ptr %record, i64 $AT_DEPTH, i64 %depth)
  call void @set(ptr %record, i64 $BASED_ON, i64 %levels)
  call void @set(ptr %record, i64 $LOW, i64 $IS_FROM_INTEGER)
  call void @set(ptr %record, i64 $HIGH, i64 0)
  call void @set(ptr %record, i64 $LOGGED, i64 0)
  call void @set(ptr %record, i64 $PARAMETER, i64 %parameter)
  call void @set(ptr %record, i64 $POINTER, i64 %address)
  call void @set(ptr %row, i64 $READABLE, i64 0)
  call void @set(ptr %row, i64 $WRITABLE, i64 0)
  call void @add(ptr %table, i64 $TRACKED, i64 1)
  %writes = icmp ne i64 %written, 0
  br i1 %writes, label %write, label %tag
write:
  %offset = sub i64 %address, %base
  %flags = call ptr @flags_of(ptr %table, ptr %record, i64 %offset)
  call void @llvm.memset.p0.i64(ptr %flags, i8 $BASED_WRITE, i64 %written, i1 0)
  call void @log(ptr %record, i64 %offset, i64 %written)
  br label %tag
tag:
  %new = add i64 %level, $FIRST_TAG
  %high = shl i64 %new, 32
  %tagged = or i64 %high, %number
  ret i64 %tagged
same:
  ret i64 %provenance
fail:
  ret i64 -1
}

; `Tracker.pop_to`.
define void @end_tracking(ptr %table, i64 %depth) {
start:
  br label %test
test:
  %count = call i64 @get(ptr %table, i64 $TRACKED)
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %done, label %look
look:
  %level = sub i64 %count, 1
  %record = call ptr @record(ptr %table, i64 %level)
  %own = call i64 @get(ptr %record, i64 $AT_DEPTH)
  %stays = icmp ule i64 %own, %depth
  br i1 %stays, label %done, label %pop
pop:
  call void @set(ptr %table, i64 $TRACKED, i64 %level)
  %number = call i64 @get(ptr %record, i64 $OF)
  %row = call ptr @row(ptr %table, i64 %number)
  %found = call i64 @get(ptr %row, i64 $NUMBER)
  %is_there = icmp eq i64 %found, %number
  br i1 %is_there, label %open, label %clear
open:
  %readable = call i64 @get(ptr %record, i64 $CAN_READ)
  %writable = call i64 @get(ptr %record, i64 $CAN_WRITE)
  call void @set(ptr %row, i64 $READABLE, i64 %readable)
  call void @set(ptr %row, i64 $WRITABLE, i64 %writable)
  br label %clear
clear:
  %logged = call i64 @get(ptr %record, i64 $LOGGED)
  %log = getelementptr i8, ptr %record, i64 $LOG
  %is_few = icmp ule i64 %logged, $MOST_LOGGED
  br i1 %is_few, label %each, label %all
each:
  %index = phi i64 [0, %clear], [%next, %one]
  %is_over = icmp eq i64 %index, %logged
  br i1 %is_over, label %test, label %one
one:
  %entry = getelementptr [2 x i64], ptr %log, i64 %index
  %offset = call i64 @get(ptr %entry, i64 0)
  %length = call i64 @get(ptr %entry, i64 8)
  %some = call ptr @flags_of(ptr %table, ptr %record, i64 %offset)
  call void @llvm.memset.p0.i64(ptr %some, i8 0, i64 %length, i1 0)
  %next = add i64 %index, 1
  br label %each
all:
  %low = call i64 @get(ptr %record, i64 $LOW)
  %high = call i64 @get(ptr %record, i64 $HIGH)
  %span = call i64 @llvm.usub.sat.i64(i64 %high, i64 %low)
  %flags = call ptr @flags_of(ptr %table, ptr %record, i64 %low)
  call void @llvm.memset.p0.i64(ptr %flags, i8 0, i64 %span, i1 0)
  br label %test
done:
  ret void
}

; Whether bytes of a tracked allocation may be accessed. With `records`, the access is then made.
define i1 @track(ptr %table, i64 %address, i64 %provenance, i64 %count, i1 %writing, i1 %records) {
start:
  %number = and i64 %provenance, $NUMBER_MASK
  %levels = call i64 @levels_under(ptr %table, i64 %provenance)
  %compared = call i64 @get(ptr %table, i64 $COMPARED_BITS)
  %unsaid = and i64 %compared, %provenance
  %is_unsaid = icmp slt i64 %unsaid, 0
  %is_foreign = icmp eq i64 %levels, -1
  %cannot = or i1 %is_unsaid, %is_foreign
  %height = call i64 @get(ptr %table, i64 $TRACKED)
  br i1 %cannot, label %fail, label %search
search:
  %first = phi i64 [0, %start], [%later, %compare]
  %is_missing = icmp eq i64 %first, %height
  br i1 %is_missing, label %fail, label %compare
compare:
  %outer = call ptr @record(ptr %table, i64 %first)
  %outer.number = call i64 @get(ptr %outer, i64 $OF)
  %later = add i64 %first, 1
  %is_it = icmp eq i64 %outer.number, %number
  br i1 %is_it, label %bounds, label %search
bounds:
  %base = call i64 @get(ptr %outer, i64 $START)
  %which = select i1 %writing, i64 $CAN_WRITE, i64 $CAN_READ
  %limit = call i64 @get(ptr %outer, i64 %which)
  %offset = sub i64 %address, %base
  %room = call i64 @llvm.usub.sat.i64(i64 %limit, i64 %offset)
  %is_outside = icmp ugt i64 %count, %room
  br i1 %is_outside, label %fail, label %inside
inside:
  %is_certain = icmp ult i64 %provenance, $IS_FROM_INTEGER
  %counts = and i1 %is_certain, %records
  br i1 %counts, label %level, label %pass
level:
  %at = phi i64 [%first, %inside], [%above, %next]
  %record = call ptr @record(ptr %table, i64 %at)
  %its = call i64 @get(ptr %record, i64 $OF)
  %is_same = icmp eq i64 %its, %number
  br i1 %is_same, label %prepare, label %next
prepare:
  %shifted = lshr i64 %levels, %at
  %is_based = trunc i64 %shifted to i1
  %read = select i1 %is_based, i64 $BASED_READ, i64 $OTHER_READ
  %write = select i1 %is_based, i64 $BASED_WRITE, i64 $OTHER_WRITE
  %flag = select i1 %writing, i64 %write, i64 %read
  %rival.read = select i1 %is_based, i64 $OTHER_READ, i64 $BASED_READ
  %rival.write = select i1 %is_based, i64 $OTHER_WRITE, i64 $BASED_WRITE
  %rival.any = or i64 %rival.read, %rival.write
  %rival = select i1 %writing, i64 %rival.any, i64 %rival.write
  %flags = call ptr @flags_of(ptr %table, ptr %record, i64 %offset)
  br label %word
word:
  %done = phi i64 [0, %prepare], [%further, %step]
  %left = sub i64 %count, %done
  %length = call i64 @llvm.umin.i64(i64 %left, i64 8)
  %used = shl i64 %length, 3
  %unused = sub i64 64, %used
  %ones = lshr i64 u0x0101010101010101, %unused
  %place = getelementptr i8, ptr %flags, i64 %done
  %old = load i64, ptr %place, align 1
  %rivals = mul i64 %ones, %rival
  %both = and i64 %old, %rivals
  %clashes = icmp ne i64 %both, 0
  br i1 %clashes, label %fail, label %mark
mark:
  %own = mul i64 %ones, %flag
  %new = or i64 %old, %own
  %is_known = icmp eq i64 %new, %old
  br i1 %is_known, label %step, label %change
change:
  store i64 %new, ptr %place, align 1
  %from = add i64 %offset, %done
  call void @log(ptr %record, i64 %from, i64 %length)
  br label %step
step:
  %further = add i64 %done, 8
  %more = icmp ult i64 %further, %count
  br i1 %more, label %word, label %next
next:
  %above = add i64 %at, 1
  %is_last = icmp eq i64 %above, %height
  br i1 %is_last, label %pass, label %level
pass:
  ret i1 1
fail:
  ret i1 0
}
