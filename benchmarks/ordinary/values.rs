// Ordinary Rust: references, slices, enums, boxes and drops.
#![crate_type = "lib"]

extern "C" {
    fn sink(value: u32);
    fn fill(to: *mut u32);
}

pub struct Noisy(u32);
impl Drop for Noisy {
    fn drop(&mut self) { unsafe { sink(self.0) } }
}
pub enum Shape { Dot, Square(u16), Rectangle(u8, u8) }

#[no_mangle] pub fn swap(a: &mut u32, b: &mut u32) { core::mem::swap(a, b) }
#[no_mangle] pub fn add_twice(to: &mut u32, v: &u32) { *to = to.wrapping_add(*v); *to = to.wrapping_add(*v) }
#[no_mangle] pub fn first(s: &[u8]) -> Option<u8> { s.first().copied() }
#[no_mangle] pub fn indexed(s: &[u32], i: usize) -> u32 { s[i] }
#[no_mangle] pub fn checked(a: u32, b: u32) -> Option<u32> { a.checked_add(b)?.checked_sub(1) }
#[no_mangle] pub fn or_zero(p: Option<&u32>) -> u32 { p.copied().unwrap_or(0) }
#[no_mangle] pub fn area(s: &Shape) -> u32 {
    match *s { Shape::Dot => 0, Shape::Square(a) => a as u32, Shape::Rectangle(a, b) => a as u32 + b as u32 }
}
#[no_mangle] pub fn boxed(v: u32) -> Box<u32> { Box::new(v) }
#[no_mangle] pub fn unboxed(b: Box<u32>) -> u32 { *b }
#[no_mangle] pub fn round_trip(v: u32) -> u32 { *Box::new(v) }
#[no_mangle] pub fn dropped(v: u32, f: fn(u32) -> u32) -> u32 { let _n = Noisy(v); f(v) }
#[no_mangle] pub fn taken(o: &mut Option<u32>) -> Option<u32> { o.take() }
#[no_mangle] pub fn out_parameter() -> u32 { let mut x = 0; unsafe { fill(&mut x) }; x }
#[no_mangle] pub fn ordered(a: i32, b: i32) -> core::cmp::Ordering { a.cmp(&b) }
#[no_mangle] pub fn words(a: u64) -> [u64; 3] { [a, a + 1, 0] }
#[no_mangle] pub fn dynamic(f: &dyn Fn(u32) -> u32) -> u32 { f(1) }
