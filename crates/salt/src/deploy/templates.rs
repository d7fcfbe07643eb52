//! Turns the renderings of a file template into one text, with holes and branches.

use flushline_guard::Guard;
use flushline_jinja::{Template, Unknown, Value, digest, python};
use flushline_state::{Content, Text};
use flushline_trace::GapKind;

use super::contents::File;
use super::{Arguments, Fault, Host, Reads, branches};
use crate::render::{self, Cases, has_placeholder, in_plain_jinja};
use crate::tree::Sls;

/// A loop over an unknown has one pass. With these words, a later pass can print other text.
const DEPENDS_ON_PASS: [&str; 5] = ["loop.", "namespace(", "cycler(", "joiner(", ".append("];
/// A change to a container that is unknown is not followed.
const MUTATIONS: [&str; 5] = [".update(", ".append(", ".extend(", ".pop(", ".remove("];

impl Host<'_> {
    pub(super) fn render_source(&self, file: &str, args: Arguments<'_>) -> Result<File, Fault> {
        let tree = self.world.tree;
        let template = tree.template(file).map_err(|it| Fault::missing(format!("{file}: {it}")))?;
        let address = format!("salt://{}", tree.inside(file));
        self.render(&template, tree.sls_at(file), address.into(), args)
    }

    pub(super) fn render_contents(&self, text: &str, args: Arguments<'_>) -> Result<File, Fault> {
        let Self { world, plan, .. } = self;
        let sls = world.tree.sls_at(&plan.files[args.state.file].path);
        let name = format!("the contents of '{}'", args.state.id);
        let template = Template::document(name.into(), in_plain_jinja(text).into());
        let file = self.render(&template, sls, Value::None, args)?;
        // A template that is itself unknown may read any of its variables.
        let unseen = has_placeholder(text).then(|| digest((file.unseen, args.all())));
        Ok(File { unseen: unseen.or(file.unseen), ..file })
    }

    fn render(
        &self,
        template: &Template,
        sls: Sls,
        source: Value,
        args: Arguments<'_>,
    ) -> Result<File, Fault> {
        let (world, state) = (self.world, args.state);
        let engine = args.get(&["template"]).map_or("jinja".into(), python::str);
        if engine != "jinja" || template.source().starts_with("#jinja2:") {
            let what = if engine == "jinja" { "a #jinja2 header" } else { &engine };
            let why = format!("a template with {what} is not rendered");
            self.cannot_tell(state, GapKind::Unsupported, &why);
            return Ok(File::new(&sls.file, Content::unknown((template.source(), args.all()))));
        }
        let variables = self.variables(source, args);
        let (Cases { rendered, unexplored }, reads) =
            world.reading(|| self.context().render_cases(template, &sls, &variables));
        let refusals = rendered.iter().map(|it| match &it.1 {
            Err(render::Fault::Refused(note)) if unexplored.is_never() => Some(note),
            _ => None,
        });
        if let Some([note, ..]) = refusals.collect::<Option<Vec<_>>>().as_deref() {
            let (message, at) = (note.text.clone(), Some(note.at.clone()));
            return Err(Fault { kind: GapKind::InvalidFile, message, at });
        }
        let is_exact = matches!(&rendered[..], [(Guard::ALWAYS, Ok(it))] if !has_placeholder(it));
        // Whether such a loop has any pass is a choice, unless a given condition makes it.
        let may_loop = rendered.len() > 1 || !world.scenario.givens.is_empty();
        let unseen = (!is_exact).then(|| self.unseen_code(template, &reads, may_loop));
        let stand_in = || {
            let inputs = (template.source(), self.identity_of(&reads), args.all());
            world.placeholders.of(&Unknown::identified("(the template)", inputs).into())
        };
        let mut cases: Vec<(Guard, String)> = Vec::new();
        for (when, result) in rendered {
            let failed = |fault| self.failed_case(fault, when, args).unwrap_or_else(stand_in);
            cases.push((when, result.unwrap_or_else(failed)));
        }
        if !unexplored.is_never() {
            let why = "the template has too many branches on unknown values";
            self.cannot_tell(state, GapKind::UnknownValue, why);
            cases = vec![(Guard::ALWAYS, stand_in())];
        }
        let text = branches::merge(&cases, &world.logic, &|it| args.with_holes(it));
        Ok(File { unseen, ..File::new(&sls.file, Content::Text(text)) })
    }

    /// The text of a case in which Salt fails. Returns `None` for one that we cannot follow.
    fn failed_case(
        &self,
        fault: render::Fault,
        when: Guard,
        args: Arguments<'_>,
    ) -> Option<String> {
        let (kind, is_refused) = (fault.kind(), matches!(fault, render::Fault::Refused(_)));
        let note = fault.into_note();
        if !is_refused {
            self.cannot_tell(args.state, kind, &format!("at {}, {}", note.at, note.text));
            return None;
        }
        // If the old revision fails in this case too, the case does not occur on the minion.
        if self.is_new(("case", &args.state.name, &note.text)) {
            let condition = self.world.logic.describe(when).unwrap_or_default();
            let why = format!("if {condition}, the template fails at {}: {}", note.at, note.text);
            self.world.missing_states(GapKind::InvalidFile, &args.state.at, why);
        }
        let failure = Unknown::identified("(the template fails)", ("fails", note.text));
        Some(self.world.placeholders.of(&failure.into()))
    }

    /// What the template sees besides the pillar, the grains and `salt`.
    fn variables(&self, source: Value, args: Arguments<'_>) -> Value {
        let context = self.context();
        let absent = ["user", "group", "mode", "attrs"].map(|key| (key.into(), Value::None));
        let own = args.own().map(|it| ((*it.key).into(), it.value.clone()));
        let of_call = [("name".into(), args.name().into()), ("source".into(), source)];
        // Salt does not merge these two deeply.
        let given = ["defaults", "context"].into_iter().filter_map(|key| args.get(&[key]));
        let (known, unknown): (Vec<_>, Vec<_>) = given.partition(|it| matches!(it, Value::Map(_)));
        if !unknown.is_empty() {
            self.cannot_tell(
                args.state,
                GapKind::UnknownValue,
                "the template's context is unknown",
            );
        }
        let given = known.into_iter().flat_map(Value::closed_map).flat_map(|it| (**it).clone());
        let accumulated = self.accumulated(args).map(|it| ("accumulator".into(), it.into()));
        let all = absent.into_iter().chain(own).chain(of_call).chain(given).chain(accumulated);
        context.revived(&Value::map::<flushline_jinja::Key>(all))
    }

    /// Stands for the texts that `file.accumulated` states collect for this file, if any do.
    pub(super) fn accumulated(&self, args: Arguments<'_>) -> Option<Unknown> {
        let states = self.plan.states.iter().filter(|it| it.calls() == ("file", "accumulated"));
        let others = states.map(|state| Arguments { state, ..args });
        let own = others.filter(|it| it.get(&["filename"]).map(python::str) == Some(args.name()));
        let texts: Vec<Text> = own.map(|it| it.all()).collect();
        (!texts.is_empty()).then(|| Unknown::identified("accumulator", texts))
    }

    /// A digest of the code that can change the real text without changing any rendered case.
    fn unseen_code(&self, template: &Template, reads: &Reads, may_loop: bool) -> u64 {
        let included = self.sources_of(reads);
        let texts = included.iter().map(|it| &*it.1).chain([&**template.source()]);
        let has_any = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
        let unseen = texts.flat_map(|text| match may_loop && has_any(text, &DEPENDS_ON_PASS) {
            true => vec![text],
            false => text
                .split("%}")
                .filter_map(|it| it.rsplit("{%").next())
                .filter(|tag| has_any(tag, &MUTATIONS))
                .collect(),
        });
        digest(unseen.collect::<Vec<_>>())
    }
}
