//! Moves a MongoDB database into PostgreSQL, and proves that nothing was lost.
//!
//! Data passes from [`source`] through [`rows`] to [`target`], as [`plan`] has laid it out.

mod arguments;
mod commands;
mod document;
mod id;
mod ledger;
mod plan;
mod report;
mod rows;
mod source;
mod target;

use clap::Parser;
use report::{Report, printable, secrets};
use std::io::Write;
use std::process::ExitCode;

const BECAUSE_OF_THE_DATA: u8 = 1;
const FOR_ANOTHER_REASON: u8 = 2;

/// Once a large block has been freed, glibc keeps such blocks for each thread, and memory would grow
/// with `--jobs`. Fixed limits turn that off.
fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these take no pointer, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 5 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

fn main() -> ExitCode {
    return_large_blocks();
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        std::process::exit(FOR_ANOTHER_REASON.into());
    }));
    let given = std::env::args_os().chain(std::env::var_os("MONGODB_URI"));
    let given: Vec<_> = given.map(|text| text.to_string_lossy().into_owned()).collect();
    let safe = |message: &str| {
        secrets::hide(message, &given)
            .lines()
            .map(|line| printable(&line.replace('\t', "    ")))
            .collect::<Vec<_>>()
            .join("\n")
    };

    let arguments = match arguments::Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            eprintln!("{}", safe(&error.to_string()));
            return FOR_ANOTHER_REASON.into();
        }
    };
    let mut report = Report::default();
    let failure = commands::run(&arguments.command, &mut report).err();
    report.error = failure
        .filter(|error| !error.is::<commands::Problems>())
        .map(|error| safe(&commands::describe(&error)));
    let text = if arguments.json {
        serde_json::to_string_pretty(&report).expect("a report is JSON") + "\n"
    } else {
        report.to_string()
    };
    // The status says how it ended even if nobody reads these.
    std::io::stdout().write_all(text.as_bytes()).ok();
    match &report.error {
        Some(error) => {
            writeln!(std::io::stderr(), "objectid-migrate: {error}").ok();
            FOR_ANOTHER_REASON.into()
        }
        None if report.blames_the_data() => BECAUSE_OF_THE_DATA.into(),
        None => ExitCode::SUCCESS,
    }
}
