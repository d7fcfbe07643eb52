//! What an unquoted scalar means in YAML 1.1. Dates stay text.

use super::Kind;

pub(super) fn resolve(text: &str) -> Kind {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Kind::Bool(true),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Kind::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Kind::Float(f64::NAN),
        _ => number(text).unwrap_or_else(|| Kind::Text(text.into())),
    }
}

fn number(text: &str) -> Option<Kind> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let sign: i8 = if text.starts_with('-') { -1 } else { 1 };
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Some(Kind::Float(f64::from(sign) * f64::INFINITY));
    }
    let bare_fraction = text.starts_with('.') && !text.starts_with("._");
    if !bare_fraction && !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    if unsigned.contains('.') {
        float(unsigned).map(|value| Kind::Float(f64::from(sign) * value))
    } else {
        integer(unsigned).map(|value| Kind::Int(i64::from(sign) * value))
    }
}

fn integer(text: &str) -> Option<i64> {
    if let Some(binary) = text.strip_prefix("0b") {
        digits(binary, 2)
    } else if let Some(hexadecimal) = text.strip_prefix("0x") {
        digits(hexadecimal, 16)
    } else if text.starts_with('0') {
        digits(text, 8)
    } else {
        base_sixty(text)
    }
}

fn float(text: &str) -> Option<f64> {
    let (whole, rest) = text.split_once('.')?;
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    let is_digits = |part: &str| part.chars().all(|c| c.is_ascii_digit() || c == '_');
    if !is_digits(fraction) || !exponent.starts_with(['+', '-']) {
        return None;
    }
    let whole = if is_digits(whole) { whole.to_owned() } else { base_sixty(whole)?.to_string() };
    format!("{whole}.{fraction}e{exponent}").replace('_', "").parse().ok()
}

/// A decimal number, or one such as `1:30`.
fn base_sixty(text: &str) -> Option<i64> {
    let mut places = text.split(':');
    let first = digits(places.next()?, 10)?;
    places.try_fold(first, |sum, place| {
        let value = digits(place, 10).filter(|value| *value < 60 && place.len() <= 2)?;
        sum.checked_mul(60)?.checked_add(value)
    })
}

fn digits(text: &str, radix: u32) -> Option<i64> {
    let valid = text.chars().all(|c| c.is_digit(radix) || c == '_');
    valid.then(|| i64::from_str_radix(&text.replace('_', ""), radix).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers() {
        for (text, value) in [("0644", 420), ("0x1F", 31), ("-1_000", -1000), ("1:30", 90)] {
            assert_eq!(resolve(text), Kind::Int(value), "{text}");
        }
        for (text, value) in [("1.10", 1.1), ("1.0e+3", 1e3), (".5", 0.5), ("1:30.5", 90.5)] {
            assert_eq!(resolve(text), Kind::Float(value), "{text}");
        }
    }

    #[test]
    fn near_misses_stay_text() {
        for text in ["y", "tRUE", "1e3", "1.0e3", "0o17", "089", "1.2.3", "80:80", ".", "-", "0x"] {
            assert_eq!(resolve(text), Kind::Text(text.into()));
        }
    }
}
