// Functions that do not panic, and call only what rustc emits beside them.
fn black_box<T>(value: T) -> T {
    let held = std::mem::ManuallyDrop::new(value);
    unsafe { std::ptr::read_volatile(&*held) }
}

enum Token {
    Number(f32),
    Pair(char, Option<u16>),
    End,
}

#[no_mangle]
pub extern "C" fn k_enums(n: i64) -> i64 {
    let tokens = [Token::Number(n as f32), Token::Pair('é', Some(n as u16)), Token::End];
    let worth = |token: &Token| match token {
        Token::Number(x) => *x as i64,
        Token::Pair(c, rest) => *c as i64 + rest.unwrap_or(1) as i64,
        Token::End => 7,
    };
    black_box(&tokens).iter().map(worth).sum()
}

#[no_mangle]
pub extern "C" fn k_wide(n: i64) -> i64 {
    let x = (n as u128).wrapping_mul(0x9e37_79b9_7f4a_7c15_c2b2_ae3d_27d4_eb4f);
    let small = (n as u8).saturating_mul(9).rotate_left(3);
    (x >> 90) as i64 + x.leading_zeros() as i64 + small as i64 + n.cmp(&4) as i64
        + (x as i64).checked_add(i64::MAX).is_some() as i64
}

#[no_mangle]
pub extern "C" fn k_slices(n: i64) -> i64 {
    let mut numbers = [0u32; 24];
    for (at, number) in numbers.iter_mut().enumerate() {
        *number = (at as u32 * 7) ^ n as u32;
    }
    numbers.reverse();
    numbers.swap(1, n as usize % 24);
    numbers.chunks(5).map(|chunk| chunk[0] as i64).fold(0, |a, b| 3 * a + b)
}

#[no_mangle]
pub extern "C" fn k_boxed(n: i64) -> i64 {
    let add: Box<dyn Fn(i64) -> i64> = Box::new(move |x| x + n);
    let zeros = black_box(Box::new([0i64; 4]));
    black_box(add)(5) + zeros[3]
}
