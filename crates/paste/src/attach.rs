//! Makes a play load handlers that were pasted apart from it.

use flushline_source::indent;
use flushline_source::yaml::{self, Node, Style};

use crate::content::Content;
use crate::line::is_content;

/// The playbook, with an import of `file` in each play that sends a notification in `wanted`. If no
/// play sends one itself, an included file does, and the first play with tasks gets the import.
pub(crate) fn with_handlers(playbook: &str, file: &str, wanted: &[String]) -> Option<String> {
    let tree = yaml::parse(playbook).ok()?;
    let plays = tree.as_list()?;
    let notifies =
        |it: &usize| Content::of_play(&plays[*it]).notifies.iter().any(|it| wanted.contains(it));
    let mut chosen: Vec<usize> = (0..plays.len()).filter(notifies).collect();
    if chosen.is_empty() {
        chosen.extend(plays.iter().position(|it| it.get("tasks").is_some()));
    }
    let mut lines: Vec<String> = playbook.lines().map(str::to_owned).collect();
    for index in chosen.into_iter().rev() {
        let end = plays.get(index + 1).map_or(lines.len(), |next| next.line as usize - 1);
        add_import(&mut lines, &plays[index], end, file)?;
    }
    let text = lines.join("\n") + "\n";
    // A play in flow style cannot take the new lines.
    let is_whole = yaml::parse(&text).ok()?.as_list()?.len() == plays.len();
    is_whole.then_some(text)
}

/// Adds the import to the play that ends before the line with index `end`.
fn add_import(lines: &mut Vec<String>, play: &Node, end: usize, file: &str) -> Option<()> {
    let entries = play.as_map()?;
    let line_of = |node: &Node| lines.get((node.line as usize).checked_sub(1)?);
    let first = line_of(&entries.first()?.0)?;
    let margin = " ".repeat(first.len() - first.trim_start_matches([' ', '-']).len());
    let import =
        format!("- import_tasks: {}  # added by flushline", yaml::quote(file, Style::Flow));
    let (end, added) = match entries.iter().position(|it| it.0.as_text() == Some("handlers")) {
        None => (end, vec![format!("{margin}handlers:"), format!("{margin}  {import}")]),
        Some(at) => {
            let item = entries[at].1.as_list().and_then(|it| line_of(it.first()?));
            let margin = item.map_or(margin, |it| " ".repeat(indent(it)));
            (
                entries.get(at + 1).map_or(end, |next| next.0.line as usize - 1),
                vec![margin + &import],
            )
        }
    };
    let last = lines.get(..end)?.iter().rposition(|it| is_content(it) && it.trim_end() != "...")?;
    lines.splice(last + 1..last + 1, added);
    Some(())
}
