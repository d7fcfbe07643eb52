use crate::ReadError;

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The mark is dropped, and bare carriage returns
/// end lines, as in Python.
pub fn decode(bytes: &[u8]) -> Result<String, ReadError> {
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
        _ => utf8(bytes),
    }?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

fn utf8(bytes: &[u8]) -> Result<String, ReadError> {
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
        ReadError::Unreadable(format!("line {line} is not UTF-8 text; save the file as UTF-8"))
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, ReadError> {
    char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .map_err(|_| ReadError::Unreadable("it is damaged UTF-16; save the file as UTF-8".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_choose_the_encoding() {
        assert_eq!(decode(b"\xEF\xBB\xBFa: \xC3\xA9").unwrap(), "a: é");
        assert_eq!(decode(b"\xFF\xFEa\0\xE9\0").unwrap(), "aé");
        assert_eq!(decode(b"\xFE\xFF\0a\0\xE9").unwrap(), "aé");
    }

    #[test]
    fn bare_carriage_returns_end_lines() {
        assert_eq!(decode(b"[web]\rn1\r").unwrap(), "[web]\nn1\n");
    }

    #[test]
    fn other_encodings_are_refused_with_their_line() {
        assert!(decode(b"a: 1\nb: \xE9\n").unwrap_err().to_string().starts_with("line 2 "));
    }
}
