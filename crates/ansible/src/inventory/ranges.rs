//! Host names with ranges and ports, such as `web[01:20]:2222`.

pub(super) const MAX_HOSTS: usize = 100_000;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Expands the ranges in a host name and keeps its port. An invalid name is returned unchanged.
pub fn expand_hosts(name: &str) -> Vec<String> {
    expand(name).unwrap_or_else(|_| vec![name.to_owned()])
}

/// The host name without its port.
pub fn bare_host(name: &str) -> &str {
    split_port(name).0
}

pub(super) fn split_port(name: &str) -> (&str, Option<i64>) {
    let Some((host, port)) = name.rsplit_once(':') else { return (name, None) };
    let bracketed = host
        .strip_prefix('[')
        .and_then(|it| it.strip_suffix(']'))
        .filter(|it| it.matches(':').count() > 1);
    let is_bare_ipv6 = host.split(['[', ']']).step_by(2).any(|outside| outside.contains(':'));
    match port.parse::<u16>() {
        Ok(port) if !is_bare_ipv6 => (bracketed.unwrap_or(host), Some(port.into())),
        _ => (name, None),
    }
}

pub(super) fn expand(pattern: &str) -> Result<Vec<String>, String> {
    let mut names = vec![String::new()];
    let mut rest = pattern;
    while let Some((head, after)) = rest.split_once('[') {
        let (range, tail) = after.split_once(']').ok_or("a range is never closed")?;
        let steps = steps(range)
            .ok_or_else(|| format!("[{range}] is not a range such as [01:20] or [a:f]"))?;
        if steps.len().saturating_mul(names.len()) > MAX_HOSTS {
            return Err(format!("'{pattern}' stands for more than {MAX_HOSTS} hosts"));
        }
        names = names
            .iter()
            .flat_map(|name| steps.iter().map(move |step| format!("{name}{head}{step}")))
            .collect();
        rest = tail;
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

fn steps(range: &str) -> Option<Vec<String>> {
    let (first, last, stride) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, stride] => (first, last, stride.parse().ok().filter(|stride| *stride > 0)?),
        _ => return None,
    };
    let first = if first.is_empty() { "0" } else { first };
    if let (Ok(from), Ok(to)) = (first.parse::<u64>(), last.parse::<u64>()) {
        let width = if first.starts_with('0') { first.len().min(20) } else { 0 };
        let numbers = (from..=to).step_by(stride).take(MAX_HOSTS + 1);
        return Some(numbers.map(|n| format!("{n:0width$}")).collect());
    }
    let letters = LETTERS.get(LETTERS.find(first)?..=LETTERS.find(last)?)?;
    Some(letters.chars().step_by(stride).map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_are_told_from_ranges_and_ipv6() {
        assert_eq!(split_port("web[1:2]:22"), ("web[1:2]", Some(22)));
        assert_eq!(split_port("web[1:2]"), ("web[1:2]", None));
        assert_eq!(split_port("fe80::1"), ("fe80::1", None));
        assert_eq!(split_port("[fe80::1]:22"), ("fe80::1", Some(22)));
    }

    #[test]
    fn ranges_multiply_up_to_a_limit() {
        assert_eq!(expand("r[a:b]-[08:10:2]").unwrap(), ["ra-08", "ra-10", "rb-08", "rb-10"]);
        assert!(expand("n[1:99999999999]").unwrap_err().contains("more than"));
    }
}
