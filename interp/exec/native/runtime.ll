; What compiled code calls. A name after a dollar sign is a constant of the table, in bytes where
; it is an offset. The caller has checked all bounds. A function that fails has changed nothing.

define void @enter(ptr %cell, ptr %frame, ptr %table) {
  %code = load ptr, ptr %cell
  %entry.at = getelementptr i8, ptr %cell, i64 8
  %entry = load i64, ptr %entry.at
  %data = call ptr @plane(ptr %table, i64 $DATA, i64 0)
  %flags = call ptr @plane(ptr %table, i64 $FLAGS, i64 0)
  call preserve_nonecc void %code(ptr %frame, i64 %entry, ptr %table, ptr %data, ptr %flags)
  ret void
}

; Stands for all code that is not compiled, and says which was wanted.
define preserve_nonecc void @leave(ptr %frame, i64 %entry, ptr %table, ptr %data, ptr %flags) {
  call void @set(ptr %table, i64 $WANTED, i64 %entry)
  ret void
}

define internal ptr @plane(ptr %table, i64 %row, i64 %address) alwaysinline {
  %first.at = getelementptr i8, ptr %table, i64 $PLANES
  %first = load ptr, ptr %first.at
  %stride = call i64 @get(ptr %table, i64 $STRIDE)
  %start = mul i64 %stride, %row
  %offset = add i64 %start, %address
  %at = getelementptr i8, ptr %first, i64 %offset
  ret ptr %at
}

define internal i64 @get(ptr %from, i64 %offset) alwaysinline {
  %at = getelementptr i8, ptr %from, i64 %offset
  %word = load i64, ptr %at, align 1
  ret i64 %word
}

define internal i64 @get.byte(ptr %from, i64 %offset) alwaysinline {
  %at = getelementptr i8, ptr %from, i64 %offset
  %byte = load i8, ptr %at
  %word = zext i8 %byte to i64
  ret i64 %word
}

define internal void @set(ptr %in, i64 %offset, i64 %word) alwaysinline {
  %at = getelementptr i8, ptr %in, i64 %offset
  store i64 %word, ptr %at
  ret void
}

define internal void @add(ptr %in, i64 %offset, i64 %amount) alwaysinline {
  %old = call i64 @get(ptr %in, i64 %offset)
  %new = add i64 %old, %amount
  call void @set(ptr %in, i64 %offset, i64 %new)
  ret void
}

define internal ptr @row(ptr %table, i64 %number) alwaysinline {
  %mask = call i64 @get(ptr %table, i64 $MASK)
  %index = and i64 %number, %mask
  %rows = getelementptr i8, ptr %table, i64 $HEADER
  %row = getelementptr [$ROW x i8], ptr %rows, i64 %index
  ret ptr %row
}

define internal ptr @free_list(ptr %table, i64 %class) alwaysinline {
  %lists = getelementptr i8, ptr %table, i64 $FREE_LISTS
  %list = getelementptr i64, ptr %lists, i64 %class
  ret ptr %list
}

define internal void @recycle(ptr %table, ptr %row, i64 %class) alwaysinline {
  %list = call ptr @free_list(ptr %table, i64 %class)
  %block = call i64 @get(ptr %row, i64 $BLOCK)
  %link = call ptr @plane(ptr %table, i64 $LINKS, i64 %block)
  %next = load i64, ptr %list
  store i64 %next, ptr %link
  store i64 %block, ptr %list
  ret void
}

; `Table.allocate`. Gives the row, or null. The last two arguments are the row's last two words.
define ptr @allocate(ptr %table, i64 %size, i64 %fill, i64 %align, i64 %padding, i64 %made, i64 %state) {
start:
  %charge = add i64 %size, $OVERHEAD
  %spare = call i64 @get(ptr %table, i64 $SPARE)
  %live = call i64 @get(ptr %table, i64 $LIVE_ROWS)
  %mask = call i64 @get(ptr %table, i64 $MASK)
  %twice = shl i64 %live, 1
  %is_large = icmp uge i64 %size, $LARGE
  %is_dear = icmp ugt i64 %charge, %spare
  %is_full = icmp ugt i64 %twice, %mask
  %either = or i1 %is_large, %is_dear
  %cannot = or i1 %either, %is_full
  %first = call i64 @get(ptr %table, i64 $NEXT_NUMBER)
  br i1 %cannot, label %fail, label %search
search:
  %number = phi i64 [%first, %start], [%following, %search]
  %following = add i64 %number, 1
  %row = call ptr @row(ptr %table, i64 %number)
  %status = call i64 @get.byte(ptr %row, i64 $STATUS)
  %both = call i64 @get(ptr %row, i64 $MADE_AT)
  %ended = lshr i64 %both, 32
  %age = sub i64 %number, %ended
  %quarter = lshr i64 %mask, 2
  %is_young = icmp ule i64 %age, %quarter
  %least = select i1 %is_young, i64 $DEAD, i64 $LIVE
  %is_taken = icmp uge i64 %status, %least
  br i1 %is_taken, label %search, label %found
found:
  %ran_out = icmp uge i64 %number, $FRAME_SLOT
  %forgotten = call i64 @get(ptr %row, i64 $NUMBER)
  %sought = call i64 @get(ptr %table, i64 $SOUGHT)
  %is_sought = icmp eq i64 %forgotten, %sought
  %is_for_machine = or i1 %ran_out, %is_sought
  br i1 %is_for_machine, label %fail, label %classify
classify:
  %need = add i64 %size, %padding
  %last = udiv i64 %need, $GRANULE
  %units = add i64 %last, 1
  %is_small = icmp ule i64 %units, $SMALL_CLASSES
  br i1 %is_small, label %take, label %round
round:
  %zeros = call i64 @llvm.ctlz.i64(i64 %last, i1 1)
  %shift = sub i64 61, %zeros
  %below = lshr i64 %last, %shift
  %top = add i64 %below, 1
  %fours = shl i64 %shift, 2
  %almost = add i64 %fours, %top
  %large.class = add i64 %almost, 4
  %large.units = shl i64 %top, %shift
  br label %take
take:
  %class = phi i64 [%units, %classify], [%large.class, %round]
  %granules = phi i64 [%units, %classify], [%large.units, %round]
  %list = call ptr @free_list(ptr %table, i64 %class)
  %used = load i64, ptr %list
  %is_empty = icmp eq i64 %used, 0
  br i1 %is_empty, label %extend, label %reuse
reuse:
  %link = call ptr @plane(ptr %table, i64 $LINKS, i64 %used)
  %next = load i64, ptr %link
  store i64 %next, ptr %list
  br label %placed
extend:
  %cursor = call i64 @get(ptr %table, i64 $CURSOR)
  %length = mul i64 %granules, $GRANULE
  %beyond = add i64 %cursor, %length
  %end = call i64 @get(ptr %table, i64 $END)
  %fits = icmp ule i64 %beyond, %end
  br i1 %fits, label %extended, label %fail
extended:
  call void @set(ptr %table, i64 $CURSOR, i64 %beyond)
  br label %placed
placed:
  %block = phi i64 [%used, %reuse], [%cursor, %extended]
  %old.class = call i64 @get.byte(ptr %row, i64 $SIZE_CLASS)
  %was_dead = icmp eq i64 %status, $DEAD
  %was_small = icmp ule i64 %old.class, $SMALL_CLASSES
  %was_held = and i1 %was_dead, %was_small
  br i1 %was_held, label %forget, label %describe
forget:
  call void @recycle(ptr %table, ptr %row, i64 %old.class)
  br label %describe
describe:
  %gap = sub i64 %align, %block
  %period = shl i64 %align, 1
  %low = sub i64 %period, 1
  %skipped = and i64 %gap, %low
  %base = add i64 %block, %skipped
  %new.status = and i64 %state, 255
  %is_live = icmp eq i64 %new.status, $LIVE
  %open = select i1 %is_live, i64 %size, i64 0
  %class.bits = shl i64 %class, $SIZE_CLASS_SHIFT
  %last.word = or i64 %state, %class.bits
  call void @set(ptr %row, i64 $NUMBER, i64 %number)
  call void @set(ptr %row, i64 $BASE, i64 %base)
  call void @set(ptr %row, i64 $SIZE, i64 %size)
  call void @set(ptr %row, i64 $READABLE, i64 %open)
  call void @set(ptr %row, i64 $WRITABLE, i64 %open)
  call void @set(ptr %row, i64 $BLOCK, i64 %block)
  call void @set(ptr %row, i64 $MADE_AT, i64 %made)
  call void @set(ptr %row, i64 $STATUS, i64 %last.word)
  call void @set(ptr %table, i64 $NEXT_NUMBER, i64 %following)
  call void @add(ptr %table, i64 $LIVE_ROWS, i64 1)
  %left = sub i64 %spare, %charge
  call void @set(ptr %table, i64 $SPARE, i64 %left)
  %owners = call ptr @plane(ptr %table, i64 $OWNERS, i64 0)
  %shifted = add i64 %base, $HALF_GRANULE
  %past = add i64 %shifted, %size
  %from = udiv i64 %shifted, $GRANULE
  %to = udiv i64 %past, $GRANULE
  %owner = trunc i64 %number to i32
  br label %own
own:
  %granule = phi i64 [%from, %describe], [%granule.next, %own]
  %owner.at = getelementptr i32, ptr %owners, i64 %granule
  store i32 %owner, ptr %owner.at
  %granule.next = add i64 %granule, 1
  %more = icmp ult i64 %granule, %to
  br i1 %more, label %own, label %erase
erase:
  %flags = call ptr @plane(ptr %table, i64 $FLAGS, i64 %base)
  %flag = trunc i64 %fill to i8
  call void @llvm.memset.p0.i64(ptr %flags, i8 %flag, i64 %size, i1 0)
  %zeroes = icmp eq i64 %fill, 0
  br i1 %zeroes, label %zero, label %done
zero:
  %data = call ptr @plane(ptr %table, i64 $DATA, i64 %base)
  call void @llvm.memset.p0.i64(ptr %data, i8 0, i64 %size, i1 0)
  br label %done
done:
  ret ptr %row
fail:
  ret ptr null
}

; `Table.release`. An empty row is left as it is.
define void @release(ptr %table, ptr %row, i32 %place) {
start:
  %status = getelementptr i8, ptr %row, i64 $STATUS
  %old = load i8, ptr %status
  %is_live = icmp uge i8 %old, $LIVE
  br i1 %is_live, label %end, label %done
end:
  store i8 $DEAD, ptr %status
  %ended = getelementptr i8, ptr %row, i64 $ENDED_AT
  store i32 %place, ptr %ended
  %next = call i64 @get(ptr %table, i64 $NEXT_NUMBER)
  %now = trunc i64 %next to i32
  %when = getelementptr i8, ptr %row, i64 $PREVIOUS
  store i32 %now, ptr %when
  call void @set(ptr %row, i64 $READABLE, i64 0)
  call void @set(ptr %row, i64 $WRITABLE, i64 0)
  call void @add(ptr %table, i64 $LIVE_ROWS, i64 -1)
  %size = call i64 @get(ptr %row, i64 $SIZE)
  %charge = add i64 %size, $OVERHEAD
  call void @add(ptr %table, i64 $SPARE, i64 %charge)
  %class = call i64 @get.byte(ptr %row, i64 $SIZE_CLASS)
  %is_small = icmp ule i64 %class, $SMALL_CLASSES
  br i1 %is_small, label %done, label %reuse
reuse:
  call void @recycle(ptr %table, ptr %row, i64 %class)
  br label %done
done:
  ret void
}

; Ends the slots of a frame, given the last. The machine ends the first one first, and the order
; decides which address is used next. So the list is turned round first.
define void @release_slots(ptr %table, i64 %last, i32 %place) {
start:
  %first = call i64 @reverse(ptr %table, i64 %last, i32 0)
  %same = call i64 @reverse(ptr %table, i64 %first, i32 %place)
  ret void
}

; Whether no slot of a frame, given the last, is within its lifetime.
define i1 @are_dormant(ptr %table, i64 %last) {
start:
  br label %test
test:
  %number = phi i64 [%last, %start], [%previous, %look]
  %is_over = icmp eq i64 %number, 0
  br i1 %is_over, label %done, label %look
look:
  %row = call ptr @row(ptr %table, i64 %number)
  %status = call i64 @get.byte(ptr %row, i64 $STATUS)
  %both = call i64 @get(ptr %row, i64 $MADE_AT)
  %previous = lshr i64 %both, 32
  %is_live = icmp eq i64 %status, $LIVE
  br i1 %is_live, label %done, label %test
done:
  ret i1 %is_over
}

; Releases each slot on the way, unless the place is 0.
define internal i64 @reverse(ptr %table, i64 %head, i32 %place) alwaysinline {
start:
  br label %test
test:
  %number = phi i64 [%head, %start], [%following, %turn], [%following, %end]
  %before = phi i64 [0, %start], [%number, %turn], [%number, %end]
  %is_over = icmp eq i64 %number, 0
  br i1 %is_over, label %done, label %turn
turn:
  %row = call ptr @row(ptr %table, i64 %number)
  %link = getelementptr i8, ptr %row, i64 $PREVIOUS
  %old = load i32, ptr %link
  %following = zext i32 %old to i64
  %new = trunc i64 %before to i32
  store i32 %new, ptr %link
  %only_turns = icmp eq i32 %place, 0
  br i1 %only_turns, label %test, label %end
end:
  call void @release(ptr %table, ptr %row, i32 %place)
  br label %test
done:
  ret i64 %before
}

; The flags that any of these bytes has, somewhere in the bytes of the result.
define internal i64 @flags_in(ptr %table, i64 %address, i64 %count) alwaysinline {
start:
  %flags = call ptr @plane(ptr %table, i64 $FLAGS, i64 %address)
  br label %test
test:
  %at = phi i64 [0, %start], [%next, %whole]
  %seen = phi i64 [0, %start], [%all, %whole]
  %from = getelementptr i8, ptr %flags, i64 %at
  %word = load i64, ptr %from, align 1
  %left = sub i64 %count, %at
  %is_last = icmp ult i64 %left, 8
  br i1 %is_last, label %rest, label %whole
whole:
  %all = or i64 %seen, %word
  %next = add i64 %at, 8
  br label %test
rest:
  %bits = shl i64 %left, 3
  %beyond = shl i64 -1, %bits
  %within = xor i64 %beyond, -1
  %part = and i64 %word, %within
  %found = or i64 %seen, %part
  ret i64 %found
}

define internal i1 @has(i64 %flags, i64 %wanted) alwaysinline {
  %spread = mul i64 %wanted, u0x0101010101010101
  %both = and i64 %flags, %spread
  %any = icmp ne i64 %both, 0
  ret i1 %any
}

define internal void @move(ptr %table, i64 %row, i64 %to, i64 %from, i64 %count) alwaysinline {
  %target = call ptr @plane(ptr %table, i64 %row, i64 %to)
  %source = call ptr @plane(ptr %table, i64 %row, i64 %from)
  call void @llvm.memmove.p0.p0.i64(ptr %target, ptr %source, i64 %count, i1 0)
  ret void
}

; Not 0 if a link among these aligned words may have a tag that the machine follows.
define internal i64 @watched_in(ptr %table, i64 %address, i64 %count) alwaysinline {
start:
  %watched = call i64 @get(ptr %table, i64 $WATCHED_TAGS)
  %links = call ptr @plane(ptr %table, i64 $LINKS, i64 %address)
  %flags = call ptr @plane(ptr %table, i64 $FLAGS, i64 %address)
  %is_idle = icmp eq i64 %watched, 0
  %end = select i1 %is_idle, i64 0, i64 %count
  br label %test
test:
  %at = phi i64 [0, %start], [%next, %look]
  %seen = phi i64 [0, %start], [%all, %look]
  %next = add i64 %at, 8
  %fits = icmp ule i64 %next, %end
  br i1 %fits, label %look, label %done
look:
  %own = call i64 @get(ptr %flags, i64 %at)
  %is_link = call i1 @has(i64 %own, i64 $LINKED)
  %link.at = getelementptr i8, ptr %links, i64 %at
  %word = load i64, ptr %link.at, align 1
  %link = select i1 %is_link, i64 %word, i64 0
  %all = or i64 %seen, %link
  br label %test
done:
  %found = and i64 %seen, %watched
  ret i64 %found
}

; Whether `copy` would take these bytes to a new block. Only an aligned one can take links.
define i1 @can_copy(ptr %table, i64 %from, i64 %count, i64 %align) {
start:
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %done, label %look
look:
  %flags = call i64 @flags_in(ptr %table, i64 %from, i64 %count)
  %is_odd = call i1 @has(i64 %flags, i64 $ONLY_IN_MACHINE)
  %has_links = call i1 @has(i64 %flags, i64 $LINKED)
  %ends = or i64 %from, %count
  %all = or i64 %ends, %align
  %skew = and i64 %all, 7
  %watched = call i64 @watched_in(ptr %table, i64 %from, i64 %count)
  %hindrance = or i64 %skew, %watched
  %is_hindered = icmp ne i64 %hindrance, 0
  %breaks = and i1 %has_links, %is_hindered
  %cannot = or i1 %is_odd, %breaks
  %can = xor i1 %cannot, 1
  ret i1 %can
done:
  ret i1 1
}

; memmove, of all planes. It gives 0 on bytes that only the machine has, if it would cut a link,
; or on a link that the machine follows.
define i64 @copy(ptr %table, i64 %to, i64 %from, i64 %count) {
start:
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %done, label %look
look:
  %flags = call i64 @flags_in(ptr %table, i64 %from, i64 %count)
  %is_odd = call i1 @has(i64 %flags, i64 $ONLY_IN_MACHINE)
  br i1 %is_odd, label %fail, label %fit
fit:
  %has_links = call i1 @has(i64 %flags, i64 $LINKED)
  br i1 %has_links, label %ends, label %masks
ends:
  %back = sub i64 0, %from
  %to_word = and i64 %back, 7
  %head = call i64 @llvm.umin.i64(i64 %to_word, i64 %count)
  %after = sub i64 %count, %head
  %tail = and i64 %after, 7
  %middle = sub i64 %after, %tail
  %first = add i64 %from, %head
  %last = add i64 %first, %middle
  %in_head = call i64 @flags_in(ptr %table, i64 %from, i64 %head)
  %in_tail = call i64 @flags_in(ptr %table, i64 %last, i64 %tail)
  %in_ends = or i64 %in_head, %in_tail
  %cuts = call i1 @has(i64 %in_ends, i64 $LINKED)
  %distance = sub i64 %to, %from
  %skew = and i64 %distance, 7
  %skews = icmp ne i64 %skew, 0
  %watched = call i64 @watched_in(ptr %table, i64 %first, i64 %middle)
  %is_watched = icmp ne i64 %watched, 0
  %spoils = or i1 %cuts, %skews
  %breaks = or i1 %spoils, %is_watched
  br i1 %breaks, label %fail, label %links
links:
  %target = add i64 %to, %head
  call void @move(ptr %table, i64 $LINKS, i64 %target, i64 %first, i64 %middle)
  br label %masks
masks:
  %has_masks = call i1 @has(i64 %flags, i64 $MASKED)
  br i1 %has_masks, label %masked, label %bytes
masked:
  call void @move(ptr %table, i64 $POISON, i64 %to, i64 %from, i64 %count)
  call void @move(ptr %table, i64 $UNDEFINED, i64 %to, i64 %from, i64 %count)
  br label %bytes
bytes:
  call void @move(ptr %table, i64 $DATA, i64 %to, i64 %from, i64 %count)
  call void @move(ptr %table, i64 $FLAGS, i64 %to, i64 %from, i64 %count)
  br label %done
done:
  ret i64 1
fail:
  ret i64 0
}

; The index of the first byte that is either of two, or else `room`. It is -1 if a byte up to
; there is not defined.
define i64 @find(ptr %table, i64 %address, i64 %room, i8 %one, i8 %other) {
start:
  %data = call ptr @plane(ptr %table, i64 $DATA, i64 %address)
  br label %test
test:
  %at = phi i64 [0, %start], [%next, %look]
  %is_over = icmp eq i64 %at, %room
  br i1 %is_over, label %done, label %look
look:
  %from = getelementptr i8, ptr %data, i64 %at
  %byte = load i8, ptr %from
  %is_one = icmp eq i8 %byte, %one
  %is_other = icmp eq i8 %byte, %other
  %is_either = or i1 %is_one, %is_other
  %next = add i64 %at, 1
  br i1 %is_either, label %done, label %test
done:
  %count = phi i64 [%at, %test], [%next, %look]
  %flags = call i64 @flags_in(ptr %table, i64 %address, i64 %count)
  %is_odd = call i1 @has(i64 %flags, i64 $NOT_DEFINED)
  %index = select i1 %is_odd, i64 -1, i64 %at
  ret i64 %index
}

; The index of the first bytes that differ, or that end both strings, or else `room`. It is -1 if
; a byte up to there is not defined.
define i64 @mismatch(ptr %table, i64 %a, i64 %b, i64 %room, i1 %are_strings) {
start:
  %left = call ptr @plane(ptr %table, i64 $DATA, i64 %a)
  %right = call ptr @plane(ptr %table, i64 $DATA, i64 %b)
  br i1 %are_strings, label %test, label %words
words:
  %word = phi i64 [0, %start], [%word.next, %word.look]
  %word.next = add i64 %word, 8
  %fits = icmp ule i64 %word.next, %room
  br i1 %fits, label %word.look, label %test
word.look:
  %u.at = getelementptr i8, ptr %left, i64 %word
  %v.at = getelementptr i8, ptr %right, i64 %word
  %u = load i64, ptr %u.at, align 1
  %v = load i64, ptr %v.at, align 1
  %agree = icmp eq i64 %u, %v
  br i1 %agree, label %words, label %test
test:
  %at = phi i64 [0, %start], [%word, %words], [%word, %word.look], [%next, %look]
  %is_over = icmp eq i64 %at, %room
  br i1 %is_over, label %done, label %look
look:
  %x = call i64 @get.byte(ptr %left, i64 %at)
  %y = call i64 @get.byte(ptr %right, i64 %at)
  %differ = icmp ne i64 %x, %y
  %is_zero = icmp eq i64 %x, 0
  %ends = and i1 %is_zero, %are_strings
  %stops = or i1 %differ, %ends
  %next = add i64 %at, 1
  br i1 %stops, label %done, label %test
done:
  %count = phi i64 [%at, %test], [%next, %look]
  %a.flags = call i64 @flags_in(ptr %table, i64 %a, i64 %count)
  %b.flags = call i64 @flags_in(ptr %table, i64 %b, i64 %count)
  %flags = or i64 %a.flags, %b.flags
  %is_odd = call i1 @has(i64 %flags, i64 $NOT_DEFINED)
  %index = select i1 %is_odd, i64 -1, i64 %at
  ret i64 %index
}

; As `find`, for the first byte that is 0, or that is among some others unless `are_passed`.
define i64 @span(ptr %table, i64 %address, i64 %room, i64 %members, i64 %length, i1 %are_passed) {
start:
  %data = call ptr @plane(ptr %table, i64 $DATA, i64 %address)
  %set = call ptr @plane(ptr %table, i64 $DATA, i64 %members)
  br label %test
test:
  %at = phi i64 [0, %start], [%next, %look]
  %is_over = icmp eq i64 %at, %room
  br i1 %is_over, label %done, label %look
look:
  %byte = call i64 @get.byte(ptr %data, i64 %at)
  %character = trunc i64 %byte to i32
  %found = call ptr @memchr(ptr %set, i32 %character, i64 %length)
  %is_member = icmp ne ptr %found, null
  %is_other = xor i1 %is_member, %are_passed
  %is_zero = icmp eq i64 %byte, 0
  %stops = or i1 %is_other, %is_zero
  %next = add i64 %at, 1
  br i1 %stops, label %done, label %test
done:
  %count = phi i64 [%at, %test], [%next, %look]
  %flags = call i64 @flags_in(ptr %table, i64 %address, i64 %count)
  %is_odd = call i1 @has(i64 %flags, i64 $NOT_DEFINED)
  %index = select i1 %is_odd, i64 -1, i64 %at
  ret i64 %index
}

; The slot of `Formats` that holds this string, or null.
define ptr @find_format(ptr %slots, ptr %text, i64 %length) {
start:
  %count = add i64 %length, 1
  %fits = icmp ult i64 %length, $FORMAT_BYTES
  br i1 %fits, label %test, label %fail
test:
  %slot = phi ptr [%slots, %start], [%next, %look]
  %first = load i8, ptr %slot
  %is_over = icmp eq i8 %first, 0
  br i1 %is_over, label %fail, label %look
look:
  %order = call i32 @memcmp(ptr %slot, ptr %text, i64 %count)
  %next = getelementptr i8, ptr %slot, i64 $FORMAT_BYTES
  %is_it = icmp eq i32 %order, 0
  br i1 %is_it, label %found, label %test
found:
  ret ptr %slot
fail:
  ret ptr null
}

declare ptr @memchr(ptr, i32, i64)
declare i32 @memcmp(ptr, ptr, i64)

; `ExecChoices`: the bits that are drawn for a mask, and the generator's state after that.
define internal {i64, i64} @stream(i64 %first, i64 %mask) alwaysinline {
start:
  br label %test
test:
  %state = phi i64 [%first, %start], [%next, %take]
  %left = phi i64 [%mask, %start], [%rest, %take]
  %bits = phi i64 [0, %start], [%more, %take]
  %is_over = icmp eq i64 %left, 0
  br i1 %is_over, label %done, label %take
take:
  %product = mul i64 %state, $MULTIPLIER
  %next = add i64 %product, $INCREMENT
  %byte = lshr i64 %next, 56
  %lowest = call i64 @llvm.cttz.i64(i64 %left, i1 1)
  %shift = and i64 %lowest, 56
  %placed = shl i64 %byte, %shift
  %more = or i64 %bits, %placed
  %above = shl i64 -256, %shift
  %rest = and i64 %left, %above
  br label %test
done:
  %drawn = and i64 %bits, %mask
  %half = insertvalue {i64, i64} poison, i64 %drawn, 0
  %both = insertvalue {i64, i64} %half, i64 %state, 1
  ret {i64, i64} %both
}

define i64 @draw(i64 %state, i64 %mask) {
  %both = call {i64, i64} @stream(i64 %state, i64 %mask)
  %bits = extractvalue {i64, i64} %both, 0
  ret i64 %bits
}

define i64 @advance(i64 %state, i64 %mask) {
  %both = call {i64, i64} @stream(i64 %state, i64 %mask)
  %next = extractvalue {i64, i64} %both, 1
  ret i64 %next
}
