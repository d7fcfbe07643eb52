//! `flushline share`: a link or a bundle on standard output, and all else on standard error.

use flushline::check::{self, Config, Finding, Severity};
use flushline::share::link::{CHAT_LENGTH, CUT_DOWN, LONG_LENGTH};
use flushline::share::{Deploy, LeftBehind, Redactor, Request, Scope, Shared, Site, Warning};
use flushline::{Error, Files, plan};
use flushline_view::count;

use crate::args::ShareArgs;
use crate::disk::Disk;
use crate::input::{Input, Source};
use crate::masking::Masking;
use crate::plan::Revisions;
use crate::{output, sanitize, site};

pub(crate) fn run(args: &ShareArgs, masking: &Masking<'_>) -> Result<(), Error> {
    let source = Source::read(&args.entry)?;
    let has_plan = matches!(&source, Source::Link(link) if link.deployed.is_some());
    let (shared, site) = match args.against.is_some() || (has_plan && args.finding.is_none()) {
        true => share_plan(&source, args, masking)?,
        false => share_run(&source, args, masking.disk)?,
    };
    print(&shared, site.as_ref(), args)
}

fn share_plan(
    source: &Source,
    args: &ShareArgs,
    masking: &Masking<'_>,
) -> Result<(Shared, Option<Site>), Error> {
    let mut request = plan::Request::new("", args.scenario.to_scenario());
    request.set.clone_from(&args.set);
    request.deployed_with = args.deployed_with.as_deref().map(Source::spell);
    if args.entry_in_bundle.is_some() && !Source::is_text(&args.entry, masking.disk) {
        return Err(Error::new(format!(
            "--entry needs a bundle, and '{}' is not a bundle",
            args.entry
        )));
    }
    Revisions::of_text(source, args.against.as_deref(), masking, request, |sides, mut request| {
        let Revisions { old, new, .. } = *sides;
        request.entry = args.entry_in_bundle.clone().unwrap_or(request.entry);
        let config = Config::load(new, std::slice::from_ref(&request.entry), None)?;
        let site = site(args.base_url.as_deref(), &config)?;
        let mut redactor = (!args.no_redact).then(|| Redactor::new(args.replace_names));
        let shared = Deploy { old, new, request: &request }.share(redactor.as_mut())?;
        sides.warnings.iter().for_each(|it| output::tell("warning", it));
        Ok((shared, site))
    })
}

fn share_run(
    source: &Source,
    args: &ShareArgs,
    disk: &Disk,
) -> Result<(Shared, Option<Site>), Error> {
    let input = Input::open(source, disk, args.scenario.to_scenario())?;
    let input = input.choosing(args.entry_in_bundle.as_deref(), &args.entry)?;
    input.with_files(|files| {
        // `check` covers a whole bundle, and the finding numbers must match its output.
        let is_whole = input.is_bundle() && !input.is_entry_chosen;
        let paths = if is_whole { Vec::new() } else { vec![input.entry.clone()] };
        let mut checked = check::Request::default();
        checked.config = Config::load(files, &paths, None)?;
        (checked.paths, checked.scenario) = (paths, input.scenario.clone());
        let site = site(args.base_url.as_deref(), &checked.config)?;
        let mut request = Request::new(&input.entry, input.scenario.clone());
        (request.redact, request.replace_names) = (!args.no_redact, args.replace_names);
        request.again = matches!(source, Source::Link(link) if link.again);
        if let Some(number) = args.finding {
            let finding = numbered(files, checked, number.get())?;
            request.entry.clone_from(&finding.entry);
            (request.finding, request.scope) = (Some(finding), Scope::Finding);
        }
        Ok((flushline::share(files, &request)?, site))
    })
}

fn print(shared: &Shared, site: Option<&Site>, args: &ShareArgs) -> Result<(), Error> {
    let is_plan = shared.deployed.is_some();
    if args.bundle {
        let bundle = shared.bundle()?;
        // The files must arrive unchanged, so nothing in them can be escaped.
        if let Some((file, _)) = shared.files.iter().find(|it| !sanitize::is_sanitized(it.1)) {
            return Err(Error::new(format!(
                "{file} contains control characters or CI commands; share a link instead"
            )));
        }
        output::write(&bundle)?;
        print_summary(shared, args);
        return Ok(());
    }
    let way = if is_plan { "`plan --format html`" } else { "--finding or --bundle" };
    let fragment = shared.link().fragment().map_err(|it| Error::new(format!("{it}; use {way}")))?;
    let link = site.map_or_else(|| format!("#{fragment}"), |site| site.link(&fragment));
    output::write(&format!("{link}\n"))?;
    print_summary(shared, args);
    advise(&link, site.is_some(), args.finding.is_some(), is_plan);
    Ok(())
}

fn site(flag: Option<&str>, config: &Config) -> Result<Option<Site>, Error> {
    let Some(address) = flag else { return site::configured(config) };
    address.parse().map(Some).map_err(|why| Error::new(format!("--base-url {why}")))
}

/// The finding with this number. Errors come first, so a check for errors alone is tried first.
fn numbered(
    files: &dyn Files,
    mut request: check::Request,
    number: usize,
) -> Result<Finding, Error> {
    let mut count = 0;
    for level in [Severity::Error, Severity::Hint] {
        request.level = level;
        let findings = flushline::check(files, &request)?.findings;
        count = findings.len();
        if let Some(finding) = findings.into_iter().nth(number - 1) {
            return Ok(finding);
        }
    }
    Err(Error::new(format!("there is no finding {number}: check reports {count}, with the hints")))
}

/// Prints what is shared and what is not. It names no host, because it may go to a CI log.
fn print_summary(shared: &Shared, args: &ShareArgs) {
    let files = count(shared.files.len(), "file");
    let subject = match shared.finding.and_then(|it| shared.findings.get(it)) {
        Some(it) => format!("{}[{}] for '{}'", it.severity, it.rule, it.name),
        None if shared.deployed.is_some() => format!("the plan of {}", shared.entry),
        None => format!("the run of {}", shared.entry),
    };
    output::tell("shared", &format!("{subject}, in {files}"));
    output::tell("note", what_goes_out(!args.no_redact, args.replace_names));
    let LeftBehind { files, comments, vaults, words, .. } = shared.left_behind;
    let counts =
        [(files, "file"), (comments, "comment"), (vaults, "vault secret"), (words, "word")];
    let counts: Vec<_> = counts.iter().filter(|it| it.0 > 0).map(|it| count(it.0, it.1)).collect();
    if !counts.is_empty() {
        output::tell("left behind", &counts.join(", "));
    }
    for Warning { at, text } in &shared.warnings {
        let place = at.as_ref().map(|at| format!("{at}: ")).unwrap_or_default();
        output::tell("warning", &format!("{place}{text}"));
    }
}

pub(crate) fn what_goes_out(redacts: bool, replaces_names: bool) -> &'static str {
    match (redacts, replaces_names) {
        (false, _) => {
            "nothing is redacted: every value, host and comment goes out as it is written"
        }
        (true, false) => {
            "the names of tasks, handlers, roles, variables, groups, tags and YAML files go out; \
             --replace-names replaces them too"
        }
        (true, true) => "names are replaced too: only structure and well-known words go out",
    }
}

/// Prints a note if the entry is a link that is cut down, or that opens on a plan.
pub(crate) fn introduce(source: &Source) {
    if matches!(source, Source::Link(link) if link.is_cut_down) {
        output::tell("note", CUT_DOWN);
    }
    if matches!(source, Source::Link(link) if link.deployed.is_some()) {
        output::tell("note", "only the link's new revision is used; `flushline plan` uses both");
    }
}

fn advise(link: &str, has_site: bool, is_reduced: bool, is_plan: bool) {
    let (length, shorter) = (link.len(), if is_reduced { "" } else { "--finding N or " });
    let warn = |why: &str| {
        output::tell("warning", &format!("the link has {length} characters, and {why}"))
    };
    if is_plan && length > CHAT_LENGTH {
        let limit = match length > LONG_LENGTH {
            true => format!("few programs carry over {LONG_LENGTH}"),
            false => format!("chats cut those over {CHAT_LENGTH}"),
        };
        warn(&format!("{limit}; send the file that `plan --format html` writes"));
    } else if length > LONG_LENGTH {
        let way =
            format!("use {shorter}--bundle, or send the file that `check --format html` writes");
        warn(&format!("few programs carry over {LONG_LENGTH}; {way}"));
    } else if length > CHAT_LENGTH {
        warn(&format!("chats cut those over {CHAT_LENGTH}; use {shorter}--bundle"));
    }
    if !has_site {
        let verb = if is_plan { "plan" } else { "trace" };
        let note = format!(
            "no site is set, so this is the end of a link: add it to the address of any flushline \
             playground, or give it to `flushline {verb}` in quotes. For a whole link, set \
             --base-url, FLUSHLINE_SITE, or `site:` in flushline.yml"
        );
        output::tell("note", &note);
    }
}
