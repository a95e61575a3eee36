// Reads a name and a number, as Rust programs do.
use std::io::{self, Write};

fn ask(prompt: &str) -> String {
    let mut line = String::new();
    print!("{}: ", prompt);
    io::stdout().flush().unwrap();
    io::stdin().read_line(&mut line).unwrap();
    line.trim().to_string()
}

fn main() {
    if format!("<{}>", ask("name")) == "<administrator>" && ask("pin").parse::<u32>() == Ok(4711) {
        println!("Granted");
    }
}
