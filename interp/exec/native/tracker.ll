; The native half of tracker.py. It is compiled together with runtime.ll.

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

define internal ptr @entry_of(ptr %table, i64 %tag) alwaysinline {
  %at = getelementptr i8, ptr %table, i64 $TAGS
  %first = load ptr, ptr %at
  %index = and i64 %tag, $INDEX_MASK
  %entry = getelementptr i64, ptr %first, i64 %index
  ret ptr %entry
}

define internal i64 @tag_in(i64 %provenance) alwaysinline {
  %high = lshr i64 %provenance, $NUMBER_BITS
  %tag = and i64 %high, $TAG_MASK
  ret i64 %tag
}

define internal i1 @any(i64 %word, i64 %flags) alwaysinline {
  %both = and i64 %word, %flags
  %any = icmp ne i64 %both, 0
  ret i1 %any
}

; `SharedTags.make`. It gives 0 if no index is left.
define internal i64 @make_tag(ptr %table, i64 %given, i64 %kind, i64 %level) alwaysinline {
start:
  %own = and i64 %kind, $READ_ONLY
  br label %test
test:
  %parent = phi i64 [%given, %start], [%older, %skip]
  %flags = phi i64 [%own, %start], [%more, %skip]
  %parent.at = call ptr @entry_of(ptr %table, i64 %parent)
  %entry = load i64, ptr %parent.at
  %is_none = icmp eq i64 %parent, 0
  %is_in_force = call i1 @any(i64 %entry, i64 $IN_FORCE)
  %stays = or i1 %is_none, %is_in_force
  br i1 %stays, label %choose, label %skip
skip:
  %revoked = and i64 %entry, $REVOKED
  %more = or i64 %flags, %revoked
  %older = and i64 %entry, $TAG_MASK
  br label %test
choose:
  %header = call ptr @entry_of(ptr %table, i64 0)
  %fixed = add i64 %level, 1
  %first = call i64 @get(ptr %header, i64 $NEXT_INDEX)
  %end = call i64 @get(ptr %header, i64 $INDEX_END)
  %is_fixed = call i1 @any(i64 %kind, i64 $STAYS_INSIDE)
  br i1 %is_fixed, label %make, label %search
search:
  %tried = phi i64 [%first, %choose], [%next, %look]
  call void @set(ptr %header, i64 $NEXT_INDEX, i64 %tried)
  %next = add i64 %tried, 1
  %is_over = icmp uge i64 %tried, %end
  br i1 %is_over, label %fail, label %look
look:
  %tried.at = call ptr @entry_of(ptr %table, i64 %tried)
  %old = load i64, ptr %tried.at
  %is_free = icmp eq i64 %old, 0
  br i1 %is_free, label %make, label %search
make:
  %index = phi i64 [%fixed, %choose], [%tried, %look]
  %shifted = shl i64 %level, $LEVEL_SHIFT
  %a = or i64 %parent, %flags
  %b = or i64 %a, %shifted
  %c = or i64 %b, $IN_FORCE
  %new = or i64 %c, $IS_TAKEN
  %at = call ptr @entry_of(ptr %table, i64 %index)
  store i64 %new, ptr %at
  %inherited = xor i64 $TAG_MASK, $INDEX_MASK
  %either = or i64 %parent, %kind
  %bits = and i64 %either, %inherited
  %is_revoked = call i1 @any(i64 %flags, i64 $REVOKED)
  %restricted = select i1 %is_revoked, i64 $RESTRICTED, i64 0
  %all = or i64 %bits, %restricted
  %tag = or i64 %all, %index
  ret i64 %tag
fail:
  ret i64 0
}

; The flags of a tag and of all that it is based on.
define internal i64 @flags_under(ptr %table, i64 %given) alwaysinline {
start:
  br label %look
look:
  %tag = phi i64 [%given, %start], [%parent, %look]
  %seen = phi i64 [0, %start], [%all, %look]
  %at = call ptr @entry_of(ptr %table, i64 %tag)
  %entry = load i64, ptr %at
  %all = or i64 %seen, %entry
  %parent = and i64 %entry, $TAG_MASK
  %is_last = icmp eq i64 %parent, 0
  br i1 %is_last, label %done, label %look
done:
  ret i64 %all
}

; The innermost record that has a map of the allocation, or null. Its row is then closed.
define internal ptr @mapping(ptr %table, i64 %number, ptr %row) alwaysinline {
start:
  %height = call i64 @get(ptr %table, i64 $TRACKED)
  %readable = call i64 @get(ptr %row, i64 $READABLE)
  %is_open = icmp ne i64 %readable, 0
  br i1 %is_open, label %none, label %test
test:
  %above = phi i64 [%height, %start], [%level, %look]
  %is_over = icmp eq i64 %above, 0
  br i1 %is_over, label %none, label %look
look:
  %level = sub i64 %above, 1
  %record = call ptr @record(ptr %table, i64 %level)
  %of = call i64 @get(ptr %record, i64 $OF)
  %kind = call i64 @get(ptr %record, i64 $KIND)
  %is_same = icmp eq i64 %of, %number
  %has_map = call i1 @any(i64 %kind, i64 $HAS_MAP)
  %is_it = and i1 %is_same, %has_map
  br i1 %is_it, label %found, label %test
found:
  ret ptr %record
none:
  ret ptr null
}

; How many bytes may be read, or written, of an allocation with that `mapping`.
define internal i64 @limit(ptr %row, ptr %record, i1 %writing) alwaysinline {
  %in_row = select i1 %writing, i64 $WRITABLE, i64 $READABLE
  %in_record = select i1 %writing, i64 $CAN_WRITE, i64 $CAN_READ
  %has_none = icmp eq ptr %record, null
  %holder = select i1 %has_none, ptr %row, ptr %record
  %offset = select i1 %has_none, i64 %in_row, i64 %in_record
  %limit = call i64 @get(ptr %holder, i64 %offset)
  ret i64 %limit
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
define i64 @begin_tracking(ptr %table, i64 %address, i64 %provenance, i64 %depth, i64 %parameter, i64 %written, i64 %kind) {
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
  %level = call i64 @get(ptr %table, i64 $TRACKED)
  %is_full = icmp uge i64 %level, $LEVELS
  br i1 %is_full, label %fail, label %place
place:
  %is_first = icmp eq i64 %level, 0
  %below = call i64 @llvm.usub.sat.i64(i64 %level, i64 1)
  %previous = call ptr @record(ptr %table, i64 %below)
  %previous.end = call i64 @get(ptr %previous, i64 $MAP_END)
  %map = select i1 %is_first, i64 $MAPS, i64 %previous.end
  %size = call i64 @get(ptr %row, i64 $SIZE)
  %padded = add i64 %size, 8
  %has_map = call i1 @any(i64 %kind, i64 $HAS_MAP)
  %length = select i1 %has_map, i64 %padded, i64 0
  %map.end = add i64 %map, %length
  %limit = call i64 @get(ptr %table, i64 $TRACKER_END)
  %fits = icmp ule i64 %map.end, %limit
  br i1 %fits, label %derive, label %fail
derive:
  %parent = call i64 @tag_in(i64 %provenance)
  %new = call i64 @make_tag(ptr %table, i64 %parent, i64 %kind, i64 %level)
  %is_made = icmp ne i64 %new, 0
  br i1 %is_made, label %push, label %fail
push:
  %record = call ptr @record(ptr %table, i64 %level)
  %base = call i64 @get(ptr %row, i64 $BASE)
  %outer = call ptr @mapping(ptr %table, i64 %number, ptr %row)
  %readable = call i64 @limit(ptr %row, ptr %outer, i1 0)
  %writable = call i64 @limit(ptr %row, ptr %outer, i1 1)
  %outer.at = getelementptr i8, ptr %record, i64 $OUTER
  store ptr %outer, ptr %outer.at
  call void @set(ptr %record, i64 $OF, i64 %number)
  call void @set(ptr %record, i64 $START, i64 %base)
  call void @set(ptr %record, i64 $CAN_READ, i64 %readable)
  call void @set(ptr %record, i64 $CAN_WRITE, i64 %writable)
  call void @set(ptr %record, i64 $MAP, i64 %map)
  call void @set(ptr %record, i64 $MAP_END, i64 %map.end)
  call void @set(ptr %record, i64 $AT_DEPTH, i64 %depth)
  call void @set(ptr %record, i64 $TAG, i64 %new)
  call void @set(ptr %record, i64 $KIND, i64 %kind)
  call void @set(ptr %record, i64 $LOW, i64 $IS_FROM_INTEGER)
  call void @set(ptr %record, i64 $HIGH, i64 0)
  call void @set(ptr %record, i64 $LOGGED, i64 0)
  call void @set(ptr %record, i64 $PARAMETER, i64 %parameter)
  call void @set(ptr %record, i64 $POINTER, i64 %address)
  call void @add(ptr %table, i64 $TRACKED, i64 1)
  br i1 %has_map, label %close, label %tag
close:
  call void @set(ptr %row, i64 $READABLE, i64 0)
  call void @set(ptr %row, i64 $WRITABLE, i64 0)
  %writes = icmp ne i64 %written, 0
  br i1 %writes, label %write, label %tag
write:
  %offset = sub i64 %address, %base
  %flags = call ptr @flags_of(ptr %table, ptr %record, i64 %offset)
  call void @llvm.memset.p0.i64(ptr %flags, i8 $BASED_WRITE, i64 %written, i1 0)
  call void @log(ptr %record, i64 %offset, i64 %written)
  br label %tag
tag:
  %high = shl i64 %new, $NUMBER_BITS
  %tagged = or i64 %high, %number
  ret i64 %tagged
same:
  ret i64 %provenance
fail:
  ret i64 -1
}

; `Tracker._poison`.
define internal void @poison(ptr %table, ptr %record, i64 %site) alwaysinline {
start:
  %base = call i64 @get(ptr %record, i64 $START)
  %pointer = call i64 @get(ptr %record, i64 $POINTER)
  %low = call i64 @get(ptr %record, i64 $LOW)
  %high = call i64 @get(ptr %record, i64 $HIGH)
  %limit = call i64 @get(ptr %record, i64 $CAN_WRITE)
  %own = sub i64 %pointer, %base
  %first = call i64 @llvm.smax.i64(i64 %own, i64 %low)
  %end = call i64 @llvm.umin.i64(i64 %high, i64 %limit)
  %map = call ptr @flags_of(ptr %table, ptr %record, i64 0)
  br label %test
test:
  %at = phi i64 [%first, %start], [%next, %look], [%next, %write], [%next, %note]
  %is_over = icmp uge i64 %at, %end
  br i1 %is_over, label %done, label %look
look:
  %next = add i64 %at, 1
  %seen = call i64 @get.byte(ptr %map, i64 %at)
  %is_written = call i1 @any(i64 %seen, i64 $BASED_WRITE)
  br i1 %is_written, label %write, label %test
write:
  %address = add i64 %base, %at
  %data = call ptr @plane(ptr %table, i64 $DATA, i64 %address)
  %flags = call ptr @plane(ptr %table, i64 $FLAGS, i64 %address)
  %poison = call ptr @plane(ptr %table, i64 $POISON, i64 %address)
  %undef = call ptr @plane(ptr %table, i64 $UNDEFINED, i64 %address)
  store i8 0, ptr %data
  store i8 $MASKED, ptr %flags
  store i8 -1, ptr %poison
  store i8 0, ptr %undef
  %is_followed = icmp ne i64 %site, 0
  br i1 %is_followed, label %note, label %test
note:
  %none = call i64 @stored(ptr %table, i64 %address, i64 1, i64 %site, i64 0)
  br label %test
done:
  ret void
}

; `Tracker.pop_to`, for a call that returns. The site is 0 unless origins are followed.
define void @end_tracking(ptr %table, i64 %depth, i64 %site) {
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
  %kind = call i64 @get(ptr %record, i64 $KIND)
  %tag = call i64 @get(ptr %record, i64 $TAG)
  %entry.at = call ptr @entry_of(ptr %table, i64 %tag)
  %before = load i64, ptr %entry.at
  %lasting = or i64 $IN_FORCE, $READ_ONLY
  %mask = xor i64 %lasting, -1
  %kept = and i64 %before, %mask
  %revoked = and i64 %kind, $REVOKED
  %after = or i64 %kept, %revoked
  store i64 %after, ptr %entry.at
  %has_map = call i1 @any(i64 %kind, i64 $HAS_MAP)
  br i1 %has_map, label %mapped, label %test
mapped:
  %dies = call i1 @any(i64 %kind, i64 $DIES_ON_RETURN)
  br i1 %dies, label %die, label %unmap
die:
  call void @poison(ptr %table, ptr %record, i64 %site)
  br label %unmap
unmap:
  %number = call i64 @get(ptr %record, i64 $OF)
  %row = call ptr @row(ptr %table, i64 %number)
  %found = call i64 @get(ptr %row, i64 $NUMBER)
  %is_there = icmp eq i64 %found, %number
  %outer = call i64 @get(ptr %record, i64 $OUTER)
  %is_outermost = icmp eq i64 %outer, 0
  %opens = and i1 %is_there, %is_outermost
  br i1 %opens, label %open, label %clear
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

; Whether bytes may be accessed that a guard was not sure of. With `records`, the access is made.
define i1 @track(ptr %table, i64 %address, i64 %provenance, i64 %count, i1 %writing, i1 %records) {
start:
  %number = and i64 %provenance, $NUMBER_MASK
  %given = call i64 @tag_in(i64 %provenance)
  %row = call ptr @row(ptr %table, i64 %number)
  %found = call i64 @get(ptr %row, i64 $NUMBER)
  %compared = call i64 @get(ptr %table, i64 $COMPARED_BITS)
  %unsaid = and i64 %compared, %provenance
  %is_unsaid = icmp slt i64 %unsaid, 0
  %is_gone = icmp ne i64 %found, %number
  %cannot = or i1 %is_unsaid, %is_gone
  br i1 %cannot, label %fail, label %rights
rights:
  %is_restricted = call i1 @any(i64 %given, i64 $RESTRICTED)
  br i1 %is_restricted, label %restricted, label %bounds
restricted:
  %under = call i64 @flags_under(ptr %table, i64 %given)
  %of_writes = or i64 $NO_WRITE, $READ_ONLY
  %against = select i1 %writing, i64 %of_writes, i64 $NO_READ
  %is_forbidden = call i1 @any(i64 %under, i64 %against)
  br i1 %is_forbidden, label %fail, label %bounds
bounds:
  %inner = call ptr @mapping(ptr %table, i64 %number, ptr %row)
  %base = call i64 @get(ptr %row, i64 $BASE)
  %limit = call i64 @limit(ptr %row, ptr %inner, i1 %writing)
  %offset = sub i64 %address, %base
  %room = call i64 @llvm.usub.sat.i64(i64 %limit, i64 %offset)
  %is_outside = icmp ugt i64 %count, %room
  br i1 %is_outside, label %fail, label %inside
inside:
  %is_wildcard = icmp uge i64 %provenance, $IS_FROM_INTEGER
  %bottom = call ptr @record(ptr %table, i64 0)
  br i1 %records, label %level, label %pass
level:
  %record = phi ptr [%inner, %inside], [%outer, %next]
  %rest = phi i64 [%given, %inside], [%tag, %next]
  %is_last = icmp eq ptr %record, null
  br i1 %is_last, label %pass, label %locate
locate:
  %here = ptrtoint ptr %record to i64
  %there = ptrtoint ptr %bottom to i64
  %distance = sub i64 %here, %there
  %at = udiv i64 %distance, $RECORD
  %own.tag = call i64 @get(ptr %record, i64 $TAG)
  %kind = call i64 @get(ptr %record, i64 $KIND)
  br label %climb
climb:
  %tag = phi i64 [%rest, %locate], [%parent, %climb]
  %entry.at = call ptr @entry_of(ptr %table, i64 %tag)
  %entry = load i64, ptr %entry.at
  %parent = and i64 %entry, $TAG_MASK
  %its = lshr i64 %entry, $LEVEL_SHIFT
  %is_above = icmp ugt i64 %its, %at
  br i1 %is_above, label %climb, label %decide
decide:
  %is_based = icmp eq i64 %tag, %own.tag
  %is_noalias = call i1 @any(i64 %kind, i64 $IS_NOALIAS)
  %is_read_only = call i1 @any(i64 %kind, i64 $READ_ONLY)
  %is_surely_wrong = and i1 %is_read_only, %writing
  %is_sure = select i1 %is_wildcard, i1 %is_surely_wrong, i1 1
  %is_rival = and i1 %is_noalias, %is_sure
  %counts = or i1 %is_based, %is_rival
  br i1 %counts, label %prepare, label %next
prepare:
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
  %outer.at = getelementptr i8, ptr %record, i64 $OUTER
  %outer = load ptr, ptr %outer.at
  br label %level
pass:
  ret i1 1
fail:
  ret i1 0
}
