//! Writes a shared copy as one text that `trace` and `check` can read.

use flushline_source::bundle::Bundle;
use flushline_trace::Error;
use flushline_view::{Setup, shell_command};

use super::Shared;

impl Shared {
    /// The files under `-- path --` lines, after the commands that replay them.
    pub fn bundle(&self) -> Result<String, Error> {
        if self.deployed.is_some() {
            return Err(Error::new("a bundle holds only one revision; share a link instead"));
        }
        let finding = self.finding.and_then(|index| self.findings.get(index));
        let mut text = finding.map_or_else(String::new, |it| {
            format!("{}[{}] at {}: {}", it.severity, it.rule, it.at, it.message)
                .replace(char::is_control, " ")
                + "\n\n"
        });
        if self.is_cut_down {
            text += "This copy is cut down to what the finding needs, so its line numbers differ from the project's.\n";
        }
        let (version, engine) = (&self.verdict.version, &self.verdict.engine);
        text += &format!(
            "Made by flushline {version} for {engine}. Replay it with this text on standard input:\n"
        );
        text += &self.command("trace", finding.map_or(&self.scenario, |it| &it.scenario));
        text += &self.command("check", &self.scenario);
        for (path, content) in self.files.iter() {
            let ending = if content.is_empty() || content.ends_with('\n') { "" } else { "\n" };
            text += &format!("-- {path} --\n{content}{ending}");
        }
        let read = Bundle::parse(&text).map(|it| it.files).unwrap_or_default();
        match read.iter().find(|file| self.files.get(file.0).is_none()) {
            None if read.len() == self.files.len() => Ok(text),
            _ => Err(Error::new(
                "a line of the files would be read as a `-- path --` header; share a link instead",
            )),
        }
    }

    fn command(&self, verb: &str, scenario: &flushline_trace::Scenario) -> String {
        let survey = flushline_check::survey(&self.files);
        let mut scenario = scenario.clone();
        // A replay would use the bundle's inventory by default, although this run did not.
        let is_configured = !flushline_ansible::configured_inventories(&self.files).is_empty();
        scenario.no_inventory |=
            scenario.inventories.is_empty() && survey.default_inventory.is_some() && !is_configured;
        let mut words = Setup { entry: String::new(), scenario }.command(verb);
        words[2] = "-".to_owned();
        if verb == "trace" && survey.entries.first().is_none_or(|it| it.path != self.entry) {
            words.insert(3, format!("--entry={}", self.entry));
        }
        words.extend((verb == "trace" && self.again).then(|| "--again".to_owned()));
        format!("    {}\n", shell_command(&words))
    }
}
