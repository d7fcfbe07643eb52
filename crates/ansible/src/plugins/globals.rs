//! The functions that Ansible gives every template, and the `vars` mapping.

use flushline_jinja::{Args, Evaluator, Result, Unknown, Value};

use super::lookups::call_lookup;
use super::{Behaviour, volatile};
use crate::release::Release;
use crate::vars::Variables;

/// Calls the function of this name, if there is one.
pub(crate) fn call(
    name: &str,
    args: &Args,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Option<Result<Value>> {
    Some(match name {
        "lookup" | "query" | "q" => call_lookup(name, args, variables, evaluator),
        "now" => Ok(volatile::now(args, evaluator)),
        "undef" if Behaviour::UndefFunction.is_in(variables.world.release) => {
            Ok(Value::missing(args.text_or(0, "hint", "undef() was used").ok()?))
        }
        _ => return None,
    })
}

/// `vars[name]`.
///
/// Older releases give a template's source. Whether that is rendered later depends on where it
/// goes, so it is unknown.
pub(crate) fn member_of_vars(
    name: &str,
    release: Release,
    evaluator: &Evaluator<'_>,
) -> Result<Value> {
    fn hide_templates(written: &Value, name: &str, evaluator: &Evaluator<'_>) -> Result<Value> {
        evaluator.each(written, |value| match value {
            Value::Template(_) => {
                // It may be rendered later, so it depends on what it would give then.
                let later = evaluator.resolve_leniently(value).unwrap_or(Value::None);
                let unknown = Unknown::named(&format!("vars.{name}"), (value, &later));
                Ok(unknown.as_volatile_as(&later).into())
            }
            _ if !value.is_deferred() => Ok(value.clone()),
            _ => value.map_members(|member| hide_templates(member, name, evaluator)),
        })
    }
    match Behaviour::VarsAreRendered.is_in(release) {
        true => evaluator.variable(name),
        false => hide_templates(&evaluator.as_written(&name.into())?, name, evaluator),
    }
}
