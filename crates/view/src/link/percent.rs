//! Percent-encoding, of all that a chat or Markdown might take for the end of a link.

use std::fmt::{self, Write};

pub(super) struct Encoded<'a>(pub(super) &'a str);

impl fmt::Display for Encoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.bytes().try_for_each(|byte| {
            match byte.is_ascii_alphanumeric() || b"-._/".contains(&byte) {
                true => f.write_char(byte.into()),
                false => write!(f, "%{byte:02X}"),
            }
        })
    }
}

/// A `%` that starts no code stays as it is.
pub(super) fn decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if code.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
