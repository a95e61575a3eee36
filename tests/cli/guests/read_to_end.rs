// Reads all of its input before it looks at any.
use std::io::Read;

fn main() {
    let mut text = String::new();
    std::io::stdin().read_to_string(&mut text).unwrap();
    if text.trim().chars().rev().eq("htnirybal_eht".chars()) {
        println!("Granted");
    }
}
