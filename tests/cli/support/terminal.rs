//! A person at a terminal.

use std::fs::File;
use std::io::{Read, Write};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::Benchmark;

impl Benchmark {
    /// Runs a command on a terminal, and types each reply once its question is on the screen.
    /// Gives the exit code and the screen.
    pub fn converse(&self, arguments: &str, dialogue: &[(&str, &str)]) -> (i32, String) {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let mut terminal = File::from(openpt(flags).unwrap());
        grantpt(&terminal).unwrap();
        unlockpt(&terminal).unwrap();
        let name = ptsname(&terminal, []).unwrap();
        let side = || {
            let mut options = File::options();
            options.read(true).write(true);
            options.open(name.to_str().unwrap()).unwrap()
        };
        let mut child = self
            .command(arguments)
            .stdin(side())
            .stdout(side())
            .stderr(side())
            .spawn()
            .unwrap();

        let mut screen = Vec::new();
        for (question, reply) in dialogue {
            let start = screen.len();
            while !screen[start..].ends_with(question.as_bytes()) {
                let mut byte = [0];
                let read = terminal.read_exact(&mut byte);
                assert!(
                    read.is_ok(),
                    "{question}:\n{}",
                    String::from_utf8_lossy(&screen)
                );
                screen.extend(byte);
            }
            terminal.write_all(reply.as_bytes()).unwrap();
        }
        // A question that nobody expected then meets the end of input, and does not hang the test.
        let _ = terminal.write_all(b"\x04");
        // Reading ends with an error once the command has closed its side.
        let _ = terminal.read_to_end(&mut screen);
        let code = child.wait().unwrap().code().unwrap();
        (code, String::from_utf8_lossy(&screen).into())
    }
}
