//! Reads the text of `flushline.yml`.
//!
//! This uses the YAML tree of playbooks and not serde_yaml, whose values have no line: a range that
//! runs backwards could not be pointed at. It also adds no second parser to the page.

use flushline_source::yaml::{self, Kind, Node};

use super::Config;
use super::spelling::choose;
use crate::check::Severity;
use crate::{Location, Note};

/// Reads the value of one top-level key.
type Section = fn(&Reader<'_>, &Node, &mut Config) -> Result<(), Note>;

const SECTIONS: [(&str, Section); 3] =
    [("rules", rules), ("exclude", exclude), ("ansible", ansible)];
const LEVELS: [(&str, Option<Severity>); 4] = [
    ("error", Some(Severity::Error)),
    ("warning", Some(Severity::Warning)),
    ("hint", Some(Severity::Hint)),
    ("off", None),
];

pub(super) fn parse(file: &str, text: &str, mut config: Config) -> Result<Config, Note> {
    let reader = Reader { file, lines: text.lines().collect() };
    let tree = yaml::parse(text).map_err(|error| {
        let mut words = reader.line(error.line).split([' ', '[', ',']);
        let is_glob = words.any(|word| word.starts_with('*')) && !error.message.ends_with(')');
        let advice = if is_glob { " (a pattern that starts with * must be quoted)" } else { "" };
        Location::new(file, error.line).note(format!("invalid YAML: {}{advice}", error.message))
    })?;
    for (key, value) in reader.mapping(&tree, "the file", "rules: {unused-handler: off}")? {
        reader.choice(key, "setting", &SECTIONS)?(&reader, value, &mut config)?;
    }
    Ok(config)
}

fn rules(reader: &Reader<'_>, section: &Node, config: &mut Config) -> Result<(), Note> {
    for (key, value) in reader.mapping(section, "rules", "unused-handler: off")? {
        let rule = Config::rule(&word(key)).map_err(|error| reader.mistake(key, error.text))?;
        let level = match value.kind {
            // YAML 1.1 reads a bare `off` as false.
            Kind::Bool(false) => None,
            Kind::Text(_) => reader.choice(value, "level", &LEVELS)?,
            _ => {
                let text =
                    format!("the level of {} must be error, warning, hint or off", rule.name);
                return Err(reader.mistake(key, text));
            }
        };
        config.levels.insert(rule.name.to_owned(), level);
    }
    Ok(())
}

fn exclude(reader: &Reader<'_>, section: &Node, config: &mut Config) -> Result<(), Note> {
    for item in section.one_or_many() {
        let (Kind::Text(_) | Kind::Int(_)) = item.kind else {
            let text =
                format!("a pattern to exclude must be text, but this is {}", item.describe());
            return Err(reader.mistake(item, text));
        };
        for pattern in word(item).lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            add_pattern(config, pattern).map_err(|why| {
                reader.mistake(item, format!("the pattern '{pattern}' cannot be used: {why}"))
            })?;
        }
    }
    Ok(())
}

/// Refuses what git would take but never match.
fn add_pattern(config: &mut Config, pattern: &str) -> Result<(), &'static str> {
    if pattern.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric)) {
        return Err("folders are separated by /, on Windows too");
    }
    if pattern.split('/').any(|name| name == "..") {
        return Err("it must not lead out of the project with ..");
    }
    let (exception, rest) = pattern.split_at(usize::from(pattern.starts_with('!')));
    let rest = if rest.starts_with("./") { &rest[1..] } else { rest };
    config.excluded.add(&format!("{exception}{rest}"))
}

fn ansible(reader: &Reader<'_>, section: &Node, config: &mut Config) -> Result<(), Note> {
    let known = crate::ansible_versions();
    let mut ends = [0, known.len().saturating_sub(1)];
    let entries = reader.mapping(section, "ansible", "{min: \"2.14\", max: \"2.19\"}")?;
    for (key, value) in entries {
        let end = reader.choice(key, "setting of ansible", &[("min", 0), ("max", 1)])?;
        let typed = reader.as_typed(key, value);
        let series = typed.trim_start_matches('v').split('.').take(2).collect::<Vec<_>>().join(".");
        ends[end] = known.iter().position(|release| *release == series).ok_or_else(|| {
            reader.mistake(key, format!("{} {}", word(key), no_release(&typed, &series, &known)))
        })?;
        if ends[0] > ends[1] {
            let text = format!("min {} is newer than max {}", known[ends[0]], known[ends[1]]);
            return Err(reader.mistake(key, text));
        }
    }
    if !entries.is_empty() {
        config.releases = known[ends[0]..=ends[1]].to_vec();
    }
    Ok(())
}

fn no_release(typed: &str, series: &str, known: &[String]) -> String {
    let minor = |release: &str| release.strip_prefix("2.")?.parse::<u32>().ok();
    let distance = |release: &&String| Some(minor(release)?.abs_diff(minor(series)?));
    let by_number = known.iter().filter(|it| distance(it).is_some()).min_by_key(distance);
    // A tool that rewrites YAML turns 2.20 into 2.2.
    let nearest = known.iter().find(|it| **it == format!("{series}0")).or(by_number);
    let [oldest, newest] = [known.first(), known.last()].map(|it| it.map_or("", String::as_str));
    let nearest = nearest.map(|it| format!("; the nearest is {it}")).unwrap_or_default();
    format!("must be a release of ansible-core from {oldest} to {newest}, not '{typed}'{nearest}")
}

struct Reader<'a> {
    file: &'a str,
    lines: Vec<&'a str>,
}

impl Reader<'_> {
    fn mistake(&self, node: &Node, text: String) -> Note {
        Location::new(self.file, node.line).note(text)
    }

    fn line(&self, number: u32) -> &str {
        self.lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    fn choice<T: Copy>(&self, node: &Node, noun: &str, choices: &[(&str, T)]) -> Result<T, Note> {
        choose(noun, word(node).trim(), choices).map_err(|text| self.mistake(node, text))
    }

    fn mapping<'n>(
        &self,
        node: &'n Node,
        name: &str,
        example: &str,
    ) -> Result<&'n [(Node, Node)], Note> {
        let entries = node.as_map().or(node.is_null().then_some(&[])).ok_or_else(|| {
            let found = node.describe();
            self.mistake(node, format!("{name} must be a mapping such as `{example}`, not {found}"))
        })?;
        // The tree keeps only the last of two equal keys, which would drop settings unseen.
        for (key, _) in entries {
            let head = |number| self.line(number).split_once(':').map(|parts| parts.0);
            let own = head(key.line).filter(|head| head.trim() == word(key));
            if let Some(first) = (node.line..key.line).find(|it| own.is_some() && head(*it) == own)
            {
                let text = format!("{} is already set on line {first}", word(key));
                return Err(self.mistake(key, text));
            }
        }
        Ok(entries)
    }

    /// A value's own spelling, as YAML reads 2.20 as the number 2.2.
    fn as_typed(&self, key: &Node, value: &Node) -> String {
        let Kind::Float(number) = value.kind else { return word(value).trim().to_owned() };
        let line = self.line(value.line);
        let rest = line.split_once(&word(key)).filter(|_| key.line == value.line).map(|it| it.1);
        let mut numbers = rest.unwrap_or(line).split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.find(|text| text.parse() == Ok(number)).map_or_else(|| word(value), str::to_owned)
    }
}

fn word(node: &Node) -> String {
    node.to_text().unwrap_or_default()
}
