//! Compresses standard input as `xz` does, which not every machine has.

use std::io::{self, stdin, stdout};

use lzma_rust2::{CheckType, LzmaOptions, XzOptions, XzWriter};

fn main() -> io::Result<()> {
    let mut options = XzOptions::with_preset(6);
    options.check_type = CheckType::Crc32;
    // The browser allocates the dictionary. Wasm code has no alignment for `pb` to exploit.
    options.lzma_options =
        LzmaOptions { dict_size: 4 << 20, nice_len: 273, lc: 4, pb: 0, ..options.lzma_options };
    let mut packer = XzWriter::new(stdout().lock(), options)?;
    io::copy(&mut stdin().lock(), &mut packer)?;
    packer.finish().map(drop)
}
