; The native half of `Links`, method by method. It is compiled together with runtime.ll, and what
; has no result gives 0.

define internal ptr @in_links(ptr %table, i64 %start, i64 %index) alwaysinline {
  %at = getelementptr i8, ptr %table, i64 $ORIGINS
  %first = load ptr, ptr %at
  %sum = add i64 %start, %index
  %word = getelementptr i64, ptr %first, i64 %sum
  ret ptr %word
}

define internal i64 @of_link(ptr %table, i64 %start, i64 %origin) alwaysinline {
  %link = and i64 %origin, $LINK_MASK
  %at = call ptr @in_links(ptr %table, i64 %start, i64 %link)
  %word = load i64, ptr %at
  ret i64 %word
}

define internal i64 @state(ptr %table, i64 %origin) alwaysinline {
  %key = call i64 @of_link(ptr %table, i64 $KEYS, i64 %origin)
  %high = lshr i64 %key, $STATE_SHIFT
  %state = and i64 %high, $STATE_MASK
  ret i64 %state
}

define internal ptr @of_byte(ptr %table, i64 %address) alwaysinline {
  %first = call ptr @in_links(ptr %table, i64 $BYTE_ORIGINS, i64 0)
  %at = getelementptr i32, ptr %first, i64 %address
  ret ptr %at
}

define internal i1 @is_flawed(ptr %table, i64 %address) alwaysinline {
  %at = call ptr @plane(ptr %table, i64 $FLAGS, i64 %address)
  %flags = call i64 @get.byte(ptr %at, i64 0)
  %is_flawed = call i1 @any(i64 %flags, i64 $NOT_DEFINED)
  ret i1 %is_flawed
}

define i64 @link(ptr %table, i64 %site, i64 %state, i64 %given) {
start:
  %high = shl i64 %site, $SITE_SHIFT
  %middle = shl i64 %state, $STATE_SHIFT
  %what = or i64 %high, %middle
  %key = or i64 %what, %given
  %before = and i64 %given, $LINK_MASK
  %product = mul i64 %key, $HASH
  %shift = sub i64 64, $SLOT_BITS
  %first = lshr i64 %product, %shift
  br label %probe
probe:
  %slot = phi i64 [%first, %start], [%next, %other]
  %twice = shl i64 %slot, 1
  %slot.at = call ptr @in_links(ptr %table, i64 $SLOTS, i64 %twice)
  %found = load i64, ptr %slot.at
  %is_it = icmp eq i64 %found, %key
  br i1 %is_it, label %known, label %other
known:
  %old = call i64 @get(ptr %slot.at, i64 8)
  ret i64 %old
other:
  %following = add i64 %slot, 1
  %next = and i64 %following, $SLOT_MASK
  %is_empty = icmp eq i64 %found, 0
  br i1 %is_empty, label %room, label %probe
room:
  %slots.at = call ptr @in_links(ptr %table, i64 $SLOT_COUNT, i64 0)
  %slots = load i64, ptr %slots.at
  %is_root = icmp eq i64 %before, 0
  %most = select i1 %is_root, i64 $MOST_ROOTS, i64 $MOST_CARRIED
  %is_full = icmp uge i64 %slots, %most
  br i1 %is_full, label %full, label %walk
full:
  ret i64 %before
walk:
  %link = phi i64 [%before, %room], [%earlier, %look]
  %is_over = icmp eq i64 %link, 0
  br i1 %is_over, label %new, label %look
look:
  %its = call i64 @of_link(ptr %table, i64 $KEYS, i64 %link)
  %earlier = and i64 %its, $LINK_MASK
  %differs = xor i64 %its, %key
  %above = lshr i64 %differs, $STATE_SHIFT
  %is_same = icmp eq i64 %above, 0
  br i1 %is_same, label %enter, label %walk
new:
  %count.at = call ptr @in_links(ptr %table, i64 $LINK_COUNT, i64 0)
  %made = load i64, ptr %count.at
  call void @add(ptr %count.at, i64 0, i64 1)
  %key.at = call ptr @in_links(ptr %table, i64 $KEYS, i64 %made)
  store i64 %key, ptr %key.at
  %older = call i64 @of_link(ptr %table, i64 $ROOTS, i64 %before)
  %root = select i1 %is_root, i64 %made, i64 %older
  %root.at = call ptr @in_links(ptr %table, i64 $ROOTS, i64 %made)
  store i64 %root, ptr %root.at
  %rival = call i64 @of_link(ptr %table, i64 $LAST_RIVAL, i64 0)
  %rival.at = call ptr @in_links(ptr %table, i64 $RIVALS, i64 %made)
  store i64 %rival, ptr %rival.at
  br label %enter
enter:
  %result = phi i64 [%link, %look], [%made, %new]
  call void @add(ptr %slots.at, i64 0, i64 1)
  store i64 %key, ptr %slot.at
  call void @set(ptr %slot.at, i64 8, i64 %result)
  ret i64 %result
}

define i64 @derive(ptr %table, i64 %site, i64 %state, i64 %before) {
start:
  %old = call i64 @state(ptr %table, i64 %before)
  %change = xor i64 %old, %state
  %mixed = and i64 %before, $IS_MIXED
  %either = or i64 %change, %mixed
  %is_same = icmp eq i64 %either, 0
  br i1 %is_same, label %same, label %new
same:
  ret i64 %before
new:
  %link = call i64 @link(ptr %table, i64 %site, i64 %state, i64 %before)
  ret i64 %link
}

define i64 @pick(ptr %table, i64 %one, i64 %other) {
  %mine = call i64 @state(ptr %table, i64 %one)
  %theirs = call i64 @state(ptr %table, i64 %other)
  %is_other = icmp ugt i64 %theirs, %mine
  %picked = select i1 %is_other, i64 %other, i64 %one
  %a = icmp uge i64 %mine, $IS_PARTLY_POISON
  %b = icmp uge i64 %theirs, $IS_PARTLY_POISON
  %spreads = xor i1 %a, %b
  %least = call i64 @llvm.umin.i64(i64 %one, i64 %other)
  %is_alone = icmp eq i64 %least, 0
  %is_plain = or i1 %spreads, %is_alone
  %my.root = call i64 @of_link(ptr %table, i64 $ROOTS, i64 %one)
  %their.root = call i64 @of_link(ptr %table, i64 $ROOTS, i64 %other)
  %differ = icmp ne i64 %my.root, %their.root
  %both = or i64 %one, %other
  %were = and i64 %both, $IS_MIXED
  %are = select i1 %differ, i64 $IS_MIXED, i64 %were
  %flag = select i1 %is_plain, i64 0, i64 %are
  %result = or i64 %picked, %flag
  %lost = select i1 %is_other, i64 %my.root, i64 %their.root
  %rival.at = call ptr @in_links(ptr %table, i64 $LAST_RIVAL, i64 0)
  %last = load i64, ptr %rival.at
  %is_new = select i1 %is_plain, i1 0, i1 %differ
  %rival = select i1 %is_new, i64 %lost, i64 %last
  store i64 %rival, ptr %rival.at
  ret i64 %result
}

define i64 @origin_at(ptr %table, i64 %address, i64 %count) {
start:
  %end = add i64 %address, %count
  br label %test
test:
  %at = phi i64 [%address, %start], [%next, %look], [%next, %take]
  %picked = phi i64 [0, %start], [%picked, %look], [%better, %take]
  %is_over = icmp eq i64 %at, %end
  br i1 %is_over, label %done, label %look
look:
  %next = add i64 %at, 1
  %counts = call i1 @is_flawed(ptr %table, i64 %at)
  br i1 %counts, label %take, label %test
take:
  %its.at = call ptr @of_byte(ptr %table, i64 %at)
  %half = load i32, ptr %its.at
  %its = zext i32 %half to i64
  %better = call i64 @pick(ptr %table, i64 %picked, i64 %its)
  br label %test
done:
  ret i64 %picked
}

define i64 @give_origin(ptr %table, i64 %address, i64 %count, i64 %origin) {
start:
  %first = call ptr @of_byte(ptr %table, i64 %address)
  %half = trunc i64 %origin to i32
  br label %test
test:
  %at = phi i64 [0, %start], [%next, %write]
  %is_over = icmp eq i64 %at, %count
  br i1 %is_over, label %done, label %write
write:
  %to = getelementptr i32, ptr %first, i64 %at
  store i32 %half, ptr %to
  %next = add i64 %at, 1
  br label %test
done:
  ret i64 0
}

; A store that leaves a mask writes the masks of all its bytes.
define i64 @stored(ptr %table, i64 %address, i64 %count, i64 %site, i64 %before) {
start:
  %flags = call i64 @flags_in(ptr %table, i64 %address, i64 %count)
  %is_flawed = call i1 @has(i64 %flags, i64 $MASKED)
  %poison = call ptr @plane(ptr %table, i64 $POISON, i64 %address)
  br i1 %is_flawed, label %look, label %done
look:
  %at = phi i64 [0, %start], [%next, %look]
  %seen = phi i64 [0, %start], [%all, %look]
  %byte = call i64 @get.byte(ptr %poison, i64 %at)
  %all = or i64 %seen, %byte
  %next = add i64 %at, 1
  %is_last = icmp eq i64 %next, %count
  br i1 %is_last, label %give, label %look
give:
  %is_undef = icmp eq i64 %all, 0
  %state = select i1 %is_undef, i64 $IS_UNDEF, i64 $IS_POISON
  %link = call i64 @link(ptr %table, i64 %site, i64 %state, i64 %before)
  %none = call i64 @give_origin(ptr %table, i64 %address, i64 %count, i64 %link)
  br label %done
done:
  ret i64 0
}

; It goes in the direction that memmove would.
define i64 @copied(ptr %table, i64 %to, i64 %from, i64 %count, i64 %site) {
start:
  %is_forward = icmp ule i64 %to, %from
  %last = sub i64 %count, 1
  br label %test
test:
  %done = phi i64 [0, %start], [%next, %look], [%next, %write]
  %known = phi i32 [-1, %start], [%known, %look], [%half, %write]
  %made = phi i32 [0, %start], [%made, %look], [%own, %write]
  %is_over = icmp eq i64 %done, %count
  br i1 %is_over, label %end, label %look
look:
  %next = add i64 %done, 1
  %back = sub i64 %last, %done
  %at = select i1 %is_forward, i64 %done, i64 %back
  %target = add i64 %to, %at
  %counts = call i1 @is_flawed(ptr %table, i64 %target)
  br i1 %counts, label %read, label %test
read:
  %source = add i64 %from, %at
  %source.at = call ptr @of_byte(ptr %table, i64 %source)
  %half = load i32, ptr %source.at
  %is_known = icmp eq i32 %half, %known
  br i1 %is_known, label %write, label %new
new:
  %before = zext i32 %half to i64
  %old = call i64 @state(ptr %table, i64 %before)
  %has_none = icmp eq i64 %old, 0
  %state = select i1 %has_none, i64 $IS_UNDEF, i64 %old
  %link = call i64 @link(ptr %table, i64 %site, i64 %state, i64 %before)
  %fresh = trunc i64 %link to i32
  br label %write
write:
  %own = phi i32 [%made, %read], [%fresh, %new]
  %target.at = call ptr @of_byte(ptr %table, i64 %target)
  store i32 %own, ptr %target.at
  br label %test
end:
  ret i64 0
}
