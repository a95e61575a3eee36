// Reads a line, and checks it on another thread.
fn is_key(text: &str) -> bool {
    let want = [0x45, 0x4c, 0x54, 0x4d, 0x43, 0x55, 0x09, 0x1e];
    text.len() == want.len() && text.chars().zip(0x22..).map(|(letter, key)| letter as u32 ^ key).eq(want)
}

fn main() {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).unwrap();
    let verdict = std::thread::spawn(move || is_key(line.trim()));
    println!("{}", if verdict.join().unwrap() { "WIN" } else { "no" });
}
