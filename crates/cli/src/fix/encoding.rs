//! Undoes [`flushline::decode`], so that a file is written as it was saved.

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    form: Form,
    has_bare_returns: bool,
}

#[derive(Clone, Copy)]
enum Form {
    Utf8,
    MarkedUtf8,
    Utf16(fn(u16) -> [u8; 2]),
}

const FORMS: [Form; 4] =
    [Form::Utf8, Form::MarkedUtf8, Form::Utf16(u16::to_le_bytes), Form::Utf16(u16::to_be_bytes)];

impl Encoding {
    /// Decodes the bytes, and finds the encoding that reproduces them exactly, if there is one.
    pub(super) fn read(bytes: &[u8]) -> Option<(Self, String)> {
        let text = flushline::decode(bytes).ok()?;
        let with = |has_bare_returns| FORMS.map(|form| Self { form, has_bare_returns });
        let mut encodings = [false, true].into_iter().flat_map(with);
        Some((encodings.find(|encoding| encoding.write(&text) == bytes)?, text))
    }

    pub(super) fn write(self, text: &str) -> Vec<u8> {
        let text = if self.has_bare_returns { text.replace('\n', "\r") } else { text.to_owned() };
        let marked = || format!("\u{feff}{text}");
        match self.form {
            Form::Utf8 => text.into_bytes(),
            Form::MarkedUtf8 => marked().into_bytes(),
            Form::Utf16(bytes) => marked().encode_utf16().flat_map(bytes).collect(),
        }
    }
}
