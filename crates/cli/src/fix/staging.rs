//! Replaces a file in one step, and leaves no temporary file behind if the process is stopped.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};
use tempfile::{Builder, TempPath};

const PREFIX: &str = ".flushline-";

/// Puts a new file, which `fill` writes, in the place of `path`.
pub(super) fn replace(path: &Path, fill: &dyn Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let staged = stage_unnamed(folder, fill).or_else(|_| {
        let file = Builder::new().prefix(PREFIX).tempfile_in(folder)?;
        fill(file.as_file()).map(|()| file.into_temp_path())
    })?;
    Ok(staged.persist(path)?)
}

/// The file has no name while it is written, so the kernel removes it even after a `SIGKILL`.
#[cfg(target_os = "linux")]
fn stage_unnamed(folder: &Path, fill: &dyn Fn(&File) -> io::Result<()>) -> io::Result<TempPath> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(open(folder, flags, Mode::RUSR | Mode::WUSR)?);
    fill(&file)?;
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    Ok(Builder::new().prefix(PREFIX).make_in(folder, link)?.into_temp_path())
}

#[cfg(not(target_os = "linux"))]
fn stage_unnamed(_: &Path, _: &dyn Fn(&File) -> io::Result<()>) -> io::Result<TempPath> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Runs `work` to its end. A request to stop, such as Ctrl+C, takes effect afterwards.
pub(super) fn without_interruption<T>(work: impl FnOnce() -> T) -> T {
    let (is_done, received) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    #[cfg(unix)]
    let hangup = [signal_hook::consts::SIGHUP];
    #[cfg(not(unix))]
    let hangup = [];
    for &signal in TERM_SIGNALS.iter().chain(&hangup) {
        // A signal that cannot be caught keeps its default, and each file is still replaced whole.
        _ = flag::register_conditional_default(signal, is_done.clone())
            .and_then(|_| flag::register_usize(signal, received.clone(), signal as usize));
    }
    let result = work();
    is_done.store(true, Ordering::SeqCst);
    if let signal @ 1.. = received.load(Ordering::SeqCst) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}
