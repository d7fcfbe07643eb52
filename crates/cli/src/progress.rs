//! A line on the terminal that shows that a long check is under way.

use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use flushline::check::{self, Report, Request};
use flushline::{Error, Files};
use flushline_view::count;

/// A check that is done sooner shows nothing.
const TICK: Duration = Duration::from_secs(1);
const CLEAR_LINE: &str = "\r\x1b[K";

/// [`flushline::check`], with the time so far and what has been found on standard error.
pub(crate) fn check(
    files: &(dyn Files + Sync),
    request: &Request,
    threads: usize,
) -> Result<Report, Error> {
    if !stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|it| it == "dumb") {
        return check::check_on_threads(files, request, threads, &mut |_| {});
    }
    let (found, (working, ended)) = (&AtomicUsize::new(0), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let start = Instant::now();
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let found = count(found.load(Ordering::Relaxed), "finding");
                let seconds = start.elapsed().as_secs();
                _ = write!(stderr(), "{CLEAR_LINE}Checking… {seconds} s, {found} so far");
            }
            _ = write!(stderr(), "{CLEAR_LINE}");
        });
        let _working = working;
        check::check_on_threads(files, request, threads, &mut |_| {
            _ = found.fetch_add(1, Ordering::Relaxed)
        })
    })
}
