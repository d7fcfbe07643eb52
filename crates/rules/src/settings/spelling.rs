//! Picks one of a few named choices, or says which was probably meant.

use strum::VariantArray;

/// A longer list of choices would bury the message.
const MAX_LISTED: usize = 5;
/// A word is treated as a typo of a choice from this similarity, on a scale from 0 to 1.
const MIN_TYPO_SIMILARITY: f64 = 0.75;

/// Each variant of an enum, with the word that a settings file has for it.
pub fn choices<T: Copy + VariantArray + Into<&'static str>>() -> Vec<(&'static str, T)> {
    T::VARIANTS.iter().map(|&variant| (variant.into(), variant)).collect()
}

pub fn choose<T: Copy>(noun: &str, typed: &str, choices: &[(&str, T)]) -> Result<T, String> {
    if let Some(choice) = choices.iter().find(|choice| choice.0 == typed) {
        return Ok(choice.1);
    }
    let plain = typed.to_lowercase().replace(['_', ' '], "-");
    let likeness = |name: &str| {
        let is_part = plain.len() > 3 && name.contains(&plain);
        strsim::jaro_winkler(&plain, name).max(if is_part { 0.9 } else { 0.0 })
    };
    let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
    let nearest = names.iter().map(|it| (likeness(it), it)).max_by(|a, b| a.0.total_cmp(&b.0));
    let help = match nearest {
        Some((likeness, name)) if likeness >= MIN_TYPO_SIMILARITY => {
            format!("did you mean '{name}'?")
        }
        Some((_, name)) if names.len() > MAX_LISTED => format!("the closest match is '{name}'"),
        _ => format!("write one of {}", names.join(", ")),
    };
    Err(format!("unknown {noun} '{typed}'; {help}"))
}
