//! The filters, functions and lookups that read the clock or draw random numbers.

use flushline_jinja::{Args, Evaluator, Plugin, Unknown, Value, is_coarse_format};

pub(super) fn filter(name: &str) -> Option<Plugin> {
    let plugin = match name.trim_start_matches("community.general.") {
        "shuffle" => {
            Plugin::partial(|ev, args| Ok(ev.drawn("shuffle", args, args.given(1, "seed"))))
        }
        "random_mac" => {
            Plugin::partial(|ev, args| Ok(ev.drawn("random_mac", args, args.given(1, "seed"))))
        }
        "password_hash" => {
            Plugin::partial(|ev, args| Ok(ev.drawn("password_hash", args, args.given(2, "salt"))))
        }
        "vault" => Plugin::partial(|ev, args| Ok(ev.drawn("vault", args, args.given(2, "salt")))),
        "strftime" => Plugin::partial(|ev, args| {
            let time = Unknown::applied(" | ", "strftime", args);
            let is_coarse = args.input().as_text().is_some_and(is_coarse_format);
            let is_now = args.given(1, "second").is_none_or(Value::is_volatile);
            Ok(if is_now { ev.volatile(time, is_coarse) } else { ev.admit(time) })
        }),
        _ => return None,
    };
    Some(plugin.ignoring_order())
}

pub(super) fn now(args: &Args, evaluator: &Evaluator<'_>) -> Value {
    let is_coarse = args.given(1, "fmt").and_then(Value::as_text).is_some_and(is_coarse_format);
    evaluator.volatile(Unknown::call("now", args), is_coarse)
}

/// Whether a lookup gives another result in every run.
pub(super) fn is_random_lookup(name: &str, args: &Args) -> bool {
    // Only a password that is stored nowhere is made afresh.
    let is_unstored = |term: &Value| {
        let text = flushline_jinja::python::repr(term);
        text.trim_start_matches(['\'', '"']).starts_with("/dev/null") && !text.contains(" seed=")
    };
    args.given(usize::MAX, "seed").is_none()
        && match name.trim_start_matches("community.general.") {
            "random_choice" | "random_string" | "random_words" | "random_pet" => true,
            "password" => args.positional.iter().any(is_unstored),
            _ => false,
        }
}
