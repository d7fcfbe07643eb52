//! Works out the content that a state brings: from `source`, `contents`, the pillar or a dataset.

use flushline_guard::Guard;
use flushline_jinja::{Value, digest, python};
use flushline_state::{Content, Thing};
use flushline_trace::GapKind;

use super::{Arguments, Fault, Host};
use crate::data::one_or_many;
use crate::render::{dump, has_placeholder};
use crate::store::Found;

#[derive(Default, Hash)]
pub(super) struct Payload {
    pub(super) files: Vec<File>,
    /// The paths on the minion that it comes from.
    pub(super) paths: Vec<Thing>,
}

#[derive(Hash)]
pub(super) struct File {
    /// Its path inside the source folder, or else the address of the source.
    pub(super) name: String,
    pub(super) when: Guard,
    pub(super) content: Content,
    /// Identifies the code of its template that can change the real text without changing ours.
    pub(super) unseen: Option<u64>,
}

impl File {
    pub(super) fn new(name: &str, content: Content) -> Self {
        Self { name: name.to_owned(), when: Guard::ALWAYS, content, unseen: None }
    }
}

impl From<File> for Payload {
    fn from(file: File) -> Self {
        Self { files: vec![file], paths: Vec::new() }
    }
}

impl Host<'_> {
    pub(super) fn payload(&self, args: Arguments<'_>) -> Result<Payload, Fault> {
        match args.state.calls() {
            ("file", "managed") => self.of_managed(args),
            ("file", "serialize") => Ok(File::new("", self.serialized(args)?).into()),
            ("file", "recurse") => self.folder_of_source(args),
            ("file", "copy" | "append" | "prepend" | "blockreplace")
            | ("archive", "extracted")
            | ("cmd", "script" | "wait_script") => self.of_source(args),
            _ => Ok(self.mentioned_files(args)),
        }
    }

    fn of_managed(&self, args: Arguments<'_>) -> Result<Payload, Fault> {
        const CONTENTS: [&str; 3] = ["contents", "contents_pillar", "contents_grains"];
        let has_source = args.state.flag("source") == Some(true);
        let given = CONTENTS.iter().filter(|key| args.get(&[key]).is_some()).count();
        if given + usize::from(has_source) > 1 {
            let why =
                "only one of source, contents, contents_pillar and contents_grains is allowed";
            return Err(Fault::invalid(why.into()));
        }
        // Salt does not even look for the source of a file that it keeps.
        if args.is_off("replace") && self.look(|it| it.existence(&args.path()).present).is_always()
        {
            return Ok(Payload::default());
        }
        if given == 0 {
            return self.of_source(args);
        }
        let mut parts = args.words("contents");
        for store in ["pillar", "grains"] {
            for key in args.words(&format!("contents_{store}")) {
                let value = self.look_up(store, &key, args)?;
                parts.extend(one_or_many(&value).iter().map(python::str));
            }
        }
        let mut text: String =
            parts.iter().flat_map(|it| it.lines()).flat_map(|it| [it, "\n"]).collect();
        if args.is_off("contents_newline") {
            text.truncate(text.trim_end_matches('\n').len());
        }
        Ok(match args.get(&["template"]) {
            Some(_) => self.render_contents(&text, args)?,
            None => File::new("", Content::Text(args.with_holes(&text))),
        }
        .into())
    }

    /// A value of the pillar or the grains, with placeholders.
    fn look_up(&self, store: &str, key: &str, args: Arguments<'_>) -> Result<Value, Fault> {
        let (context, placeholders) = (self.context(), &self.world.placeholders);
        let delimiter = args.get(&["contents_delimiter"]).and_then(Value::as_text).unwrap_or(":");
        let path: Vec<&str> = key.split(delimiter).collect();
        let value = match context.find(store, &path, &context.evaluator()) {
            _ if has_placeholder(key) => context.unknown_member(store, &key.into()).into(),
            Found::Value(value) => value,
            Found::Unknown(unknown) => unknown.defined().into(),
            Found::Unset => {
                let message = format!("'{key}' is not in the {store}");
                return Err(Fault { kind: GapKind::UnknownValue, message, at: None });
            }
        };
        // No template reads the key, which is how a secret is usually noticed.
        if path.iter().any(|it| flushline_source::origin::is_secret_name(it)) {
            self.world.memo.origins.mark(&value, flushline_source::origin::Origin::SecretName);
        }
        Ok(placeholders.mask(&value))
    }

    fn serialized(&self, args: Arguments<'_>) -> Result<Content, Fault> {
        let data = match (args.get(&["dataset_pillar"]), args.get(&["dataset"])) {
            (Some(key), _) => self.look_up("pillar", &python::str(key), args)?,
            (None, Some(dataset)) => dataset.clone(),
            (None, None) => return Err(Fault::invalid("it has no dataset".into())),
        };
        let format = args.get(&["serializer", "formatter"]).map_or("yaml".into(), python::str);
        let (format, options) = (format.to_lowercase(), args.text(&["serializer_opts"]));
        let is_container = matches!(data, Value::List(_) | Value::Map(_));
        let text = match &*format {
            _ if options.is_some() || !is_container => None,
            "json" => dump::json(&data, Some(2), true).ok(),
            "yaml" => Some(dump::yaml(&dump::with_sorted_keys(&data), false)),
            _ => None,
        };
        let data = args.text_of(&data);
        Ok(match text {
            Some(text) => Content::Text(args.with_holes(&(text + "\n"))),
            // Other data gives other bytes, but other options may not.
            None if data.known().is_some() && options.is_none() => {
                Content::Bytes(digest((format, data)))
            }
            None => Content::unknown((format, data, options)),
        })
    }
}
