use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::sync::Mutex;

struct Noisy(&'static str);
impl Drop for Noisy {
    fn drop(&mut self) {
        println!("drop {}", self.0);
    }
}
thread_local!(static LAST: RefCell<Vec<Noisy>> = RefCell::new(Vec::new()));
static COUNT: Mutex<usize> = Mutex::new(0);

fn main() {
    LAST.with(|last| last.borrow_mut().push(Noisy("last")));
    let arguments = std::env::args().count();
    let failed = std::panic::catch_unwind(|| {
        let _noisy = Noisy("local");
        *COUNT.lock().unwrap() += arguments;
        panic!("{} arguments", arguments)
    });
    let table = HashMap::from([(1, failed.unwrap_err().downcast::<String>().unwrap())]);
    std::fs::File::create("made").unwrap().write_all(b"text").unwrap();
    let mut text = std::fs::read_to_string("made").unwrap();
    std::io::stdin().read_to_string(&mut text).unwrap();
    println!("{table:?} {} {text} {:.1}", COUNT.lock().unwrap(), arguments as f64 / 4.0);
    println!("{}", std::fs::File::open("absent").unwrap_err());
}
