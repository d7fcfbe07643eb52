//! What a comparison says about a number or a version.

use std::cmp::Ordering;

use flushline_guard::Claim;

/// A number or a version, and whether the range stops just short of it on either side.
type Bound = (Vec<u64>, Ordering);

pub(super) struct Range<'a> {
    /// The expression that is compared.
    pub(super) operand: &'a str,
    /// Whether Jinja orders it as text, where `'10' < '7'`.
    pub(super) is_ordered_as_text: bool,
    low: Option<Bound>,
    high: Option<Bound>,
}

impl<'a> Range<'a> {
    pub(super) fn of(claim: Claim<'a>) -> Option<Self> {
        let (operand, operator, number, is_ordered_as_text) = match claim {
            Claim::Equals { label, spelling } => (label, "==", spelling, false),
            Claim::Is { label, truthy } => {
                let (operand, operator, number) = comparison(label)?;
                let is_text = number.starts_with('\'') && !label.ends_with(')');
                (operand, if truthy { operator } else { negated(operator)? }, number, is_text)
            }
        };
        let parts = number.trim_matches('\'').split('.').map(str::parse);
        let parts = parts.collect::<Result<Vec<u64>, _>>().ok()?;
        let bound = |side| match (&parts[..], side) {
            // No whole number lies between two neighbours.
            ([whole], Ordering::Greater) if operand.ends_with("| int") => {
                Some((vec![whole.saturating_add(1)], Ordering::Equal))
            }
            _ => Some((parts.clone(), side)),
        };
        let (low, high) = match operator {
            "==" => (bound(Ordering::Equal), bound(Ordering::Equal)),
            ">" => (bound(Ordering::Greater), None),
            ">=" => (bound(Ordering::Equal), None),
            "<" => (None, bound(Ordering::Less)),
            "<=" => (None, bound(Ordering::Equal)),
            _ => return None,
        };
        Some(Self { operand, is_ordered_as_text, low, high })
    }

    /// The operand without a conversion to a whole number.
    pub(super) fn variable(&self) -> &'a str {
        self.operand.trim_end_matches(" | int")
    }

    pub(super) fn lies_above(&self, other: &Self) -> bool {
        matches!((&self.low, &other.high), (Some(low), Some(high)) if low > high)
    }
}

fn negated(operator: &str) -> Option<&'static str> {
    let pairs = [("<", ">="), (">", "<="), (">=", "<"), ("<=", ">")];
    pairs.into_iter().find(|pair| pair.0 == operator).map(|pair| pair.1)
}

/// The parts of `x | int < 8` or of `x is version('8', '<')`.
fn comparison(label: &str) -> Option<(&str, &str, &str)> {
    let Some((operand, arguments)) =
        label.split_once(" is version(").or(label.split_once(" is version_compare("))
    else {
        return ["<", ">"].into_iter().find_map(|operator| {
            let (operand, number) = label.rsplit_once(&format!(" {operator} "))?;
            Some((operand, operator, number))
        });
    };
    let (number, operator) = arguments.strip_suffix(')')?.split_once(", ")?;
    let operator = operator.trim_start_matches("operator=").trim_matches('\'');
    let worded = [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("=", "==")];
    Some((operand, worded.iter().find(|it| it.0 == operator).map_or(operator, |it| it.1), number))
}
