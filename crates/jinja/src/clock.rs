//! Which readings of the clock are coarse. Two runs may well agree on those, as on the year.

use flushline_source::words::among;

use crate::Args;

/// Of Python's `datetime`, and of the fact `date_time`.
const COARSE_MEMBERS: &str = "date day hour isoweekday month tz tz_dst tz_offset tzinfo weekday weekday_number weeknumber year";

pub(crate) fn is_coarse_member(name: &str) -> bool {
    among(name, COARSE_MEMBERS)
}

/// Whether a method of `datetime` gives something coarse. Its owner is the first argument.
pub(crate) fn is_coarse_call(method: &str, args: &Args) -> bool {
    let format = args.get(1, "format").and_then(|it| it.as_text());
    is_coarse_member(method) || (method == "strftime" && format.is_some_and(is_coarse_format))
}

/// Whether a format of `strftime` shows neither minutes nor seconds.
pub fn is_coarse_format(format: &str) -> bool {
    format.replace("%%", "").split('%').skip(1).all(|field| {
        let field = field.trim_start_matches(['-', '_', '0', '^', '#', 'E', 'O']);
        !field.starts_with(['M', 'S', 's', 'f', 'T', 'R', 'r', 'X', 'c', '+'])
    })
}
