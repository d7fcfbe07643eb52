//! Recognizes Salt states in text that may still hold Jinja.

/// Whether the text declares, includes or extends states.
pub fn is_states(text: &str) -> bool {
    let mut above = "";
    text.lines().any(|line| {
        let (line, module) = (line.trim_end(), std::mem::replace(&mut above, line.trim()));
        let is_old_style = matches!(module, "pkg:" | "file:" | "service:" | "cmd:")
            && line.trim_start().starts_with("- ");
        ["include:", "extend:"].iter().any(|it| line.starts_with(it))
            || is_old_style
            || module_in(line).is_some()
    })
}

/// The module in a line such as `  pkg.installed:` or `vim: pkg.installed`.
pub fn module_in(line: &str) -> Option<&str> {
    let call = match line.strip_prefix(' ') {
        Some(indented) => indented.trim_start().split([':', ' ']).next()?,
        None => line.split_once(": ")?.1.trim().trim_start_matches('{').split(':').next()?,
    };
    let (module, function) = call.split_once('.')?;
    let is_name = |it: &str| {
        it.len() > 1
            && it.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'_')
    };
    let is_call = is_name(module) && (is_name(function) || function.starts_with("{{"));
    (is_call && module.starts_with(char::is_alphabetic)).then_some(module)
}
