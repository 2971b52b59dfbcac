// Enums with niches, trait objects, unwinding, and 128-bit arithmetic.
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Debug, Clone)]
pub enum Token {
    Number(f32),
    Word(String),
    Pair(char, Option<Box<Token>>),
}

pub static CALLS: AtomicUsize = AtomicUsize::new(0);
pub static NAMES: [&str; 2] = ["größe", "a \"b\""];

pub fn describe(tokens: &[Token], keep: &dyn Fn(&Token) -> bool) -> Vec<String> {
    CALLS.fetch_add(1, Ordering::AcqRel);
    tokens.iter().filter(|t| keep(t)).map(|t| format!("{t:?}")).collect()
}

#[no_mangle]
pub fn mix(a: u128, b: i8, x: f64, values: &mut [u32]) -> Option<u128> {
    values[b as usize] = (x as u32).rotate_left(3).saturating_add(values.iter().sum());
    a.checked_mul(b.cmp(&4) as u128)
}
