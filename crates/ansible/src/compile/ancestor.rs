//! The plays, blocks, imports, includes and roles above a task, and what it inherits from them.

use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::Value;
use flushline_source::Location;

use super::Role;
use crate::syntax::{Condition, Keywords, Setting, Vars};
use crate::world::Stop;

/// Loading recurses, and a browser's stack is small.
pub(crate) const MAX_DEPTH: usize = 400;

pub(crate) fn check_depth(depth: usize, at: &Location) -> Result<(), Stop> {
    let why =
        || format!("blocks, imports, includes and roles nest more than {MAX_DEPTH} levels deep");
    if depth > MAX_DEPTH { Err(Stop::Exhausted(at.note(why()))) } else { Ok(()) }
}

/// A statement that loaded other tasks, such as an import, an include or a role entry.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) keyword: Arc<str>,
    pub(crate) target: Option<Arc<str>>,
    pub(crate) at: Location,
    /// The role that contains the statement.
    pub(crate) role: Option<Arc<str>>,
    pub(crate) via: Option<Rc<Origin>>,
}

#[derive(Clone)]
pub(crate) struct Inherited {
    pub(crate) condition: Rc<Condition>,
    pub(crate) from: Rc<Origin>,
}

/// A play, a block, an import, an include or an applied role.
#[derive(Default)]
pub(crate) struct Ancestor {
    parent: Option<Rc<Ancestor>>,
    kind: Kind,
    keywords: Rc<Keywords>,
    /// The statement that loaded the tasks below. A block has the origin of its parent.
    pub(crate) origin: Option<Rc<Origin>>,
    /// The conditions that reach the tasks below, outermost first.
    pub(crate) conditions: Vec<Inherited>,
    pub(crate) tags: Vec<Value>,
    /// The include parameters, which override facts, the strongest first.
    parameters: Vec<Rc<Vars>>,
    pub(crate) in_scope: InScope,
}

/// Values cached from all ancestors, because tasks read them often. The strongest come first.
#[derive(Clone, Default)]
pub(crate) struct InScope {
    pub(crate) parameters: Rc<[Rc<Vars>]>,
    /// The `vars` of blocks and imports.
    pub(crate) vars: Rc<[Rc<Vars>]>,
    application: Option<Rc<Application>>,
    /// How many ancestors there are above.
    pub(crate) depth: usize,
    /// A bit for each setting that some ancestor has.
    settings: u32,
    /// A bit for each setting whose inherited value must be validated when a task uses it.
    pub(crate) doubtful_settings: u32,
}

impl InScope {
    fn below(&self, kind: &Kind, keywords: &Keywords, parameters: &[Rc<Vars>]) -> Self {
        let on_top = |own: &[Rc<Vars>], above: &Rc<[Rc<Vars>]>| {
            let mut own = own.iter().filter(|vars| !vars.is_empty()).peekable();
            own.peek().copied().map_or(above.clone(), |_| own.chain(&**above).cloned().collect())
        };
        let has_vars = matches!(kind, Kind::Block(_) | Kind::Import { .. });
        let vars = if has_vars { std::slice::from_ref(&keywords.vars) } else { &[] };
        let bits = |of: fn(&Keywords) -> u32| match kind {
            Kind::Role(it) => it.roles().fold(0, |all, role| all | of(&role.keywords)),
            _ => of(keywords),
        };
        Self {
            depth: self.depth + 1,
            parameters: on_top(parameters, &self.parameters),
            vars: on_top(vars, &self.vars),
            settings: self.settings | bits(Keywords::bits),
            doubtful_settings: self.doubtful_settings | bits(Keywords::doubtful_bits),
            application: match kind {
                Kind::Role(application) => Some(application.clone()),
                _ => self.application.clone(),
            },
        }
    }
}

#[derive(Clone, Default)]
enum Kind {
    /// A play, or the imports of its playbook.
    #[default]
    Top,
    Block(Rc<Origin>),
    /// `file` is the imported task file, or `None` for a role.
    Import {
        file: Option<Arc<str>>,
    },
    /// Passes on its variables, but none of its keywords.
    Include {
        file: Option<Arc<str>>,
    },
    Role(Rc<Application>),
}

/// A role under the roles that depend on it or import it. Variables are listed strongest first.
pub(crate) struct Application {
    pub(crate) edition: u64,
    pub(crate) role: Rc<Role>,
    /// Outermost first.
    pub(crate) dependents: Vec<Rc<Role>>,
    pub(crate) parameters: Vec<Rc<Vars>>,
    pub(crate) vars: Vec<Rc<Vars>>,
    pub(crate) defaults: Vec<Rc<Vars>>,
}

impl Application {
    /// The dependents and then the role itself.
    pub(crate) fn roles(&self) -> impl DoubleEndedIterator<Item = &Rc<Role>> {
        self.dependents.iter().chain([&self.role])
    }
}

impl Ancestor {
    pub(crate) fn play(keywords: Rc<Keywords>) -> Rc<Self> {
        let tags = keywords.tags.clone();
        let in_scope = InScope {
            settings: keywords.bits(),
            doubtful_settings: keywords.doubtful_bits(),
            ..InScope::default()
        };
        Rc::new(Self { keywords, tags, in_scope, ..Self::default() })
    }

    fn child(
        self: &Rc<Self>,
        kind: Kind,
        keywords: Rc<Keywords>,
        origin: Option<Rc<Origin>>,
        parameters: Vec<Rc<Vars>>,
    ) -> Rc<Self> {
        let (mut conditions, mut tags) = (self.conditions.clone(), self.tags.clone());
        if let (Kind::Import { file: None } | Kind::Include { file: None }, Some(origin)) =
            (&kind, &origin)
        {
            // A role gets a block's condition through this import or include.
            let from_blocks = conditions.iter_mut().filter(|it| &*it.from.keyword == "block");
            from_blocks.for_each(|inherited| inherited.from = origin.clone());
        }
        let mut add = |keywords: &Keywords, from: &Rc<Origin>| {
            let is_new = |it: &&Rc<Condition>| {
                !self.conditions.iter().any(|known| Rc::ptr_eq(&known.condition, it))
            };
            let new = keywords.when.iter().filter(is_new);
            conditions
                .extend(new.map(|it| Inherited { condition: it.clone(), from: from.clone() }));
            tags.extend(keywords.tags.iter().cloned());
        };
        match (&kind, &origin) {
            (Kind::Role(application), _) => {
                application.roles().for_each(|role| add(&role.keywords, &role.origin))
            }
            (Kind::Block(from), _) | (Kind::Top | Kind::Import { .. }, Some(from)) => {
                add(&keywords, from)
            }
            _ => {}
        }
        Rc::new(Self {
            parent: Some(self.clone()),
            in_scope: self.in_scope.below(&kind, &keywords, &parameters),
            kind,
            keywords,
            origin,
            conditions,
            tags,
            parameters,
        })
    }

    /// The origin of a statement that stands directly under this ancestor.
    pub(crate) fn origin_of(
        &self,
        keyword: &str,
        target: Option<&str>,
        at: &Location,
    ) -> Rc<Origin> {
        Rc::new(Origin {
            keyword: keyword.into(),
            target: target.map(Arc::from),
            at: at.clone(),
            role: self.role().map(|role| role.name.clone()),
            via: self.origin.clone(),
        })
    }

    /// Adds a block. `keyword` is `block`, or `apply` for the implicit block of an include.
    pub(crate) fn block(
        self: &Rc<Self>,
        keyword: &str,
        keywords: &Rc<Keywords>,
        at: &Location,
    ) -> Rc<Self> {
        let kind = Kind::Block(self.origin_of(keyword, None, at));
        self.child(kind, keywords.clone(), self.origin.clone(), Vec::new())
    }

    pub(crate) fn playbook_import(
        self: &Rc<Self>,
        keywords: &Rc<Keywords>,
        origin: Rc<Origin>,
    ) -> Rc<Self> {
        self.child(Kind::Top, keywords.clone(), Some(origin), Vec::new())
    }

    pub(crate) fn import(
        self: &Rc<Self>,
        keywords: &Rc<Keywords>,
        origin: Rc<Origin>,
        file: Option<Arc<str>>,
        parameters: Vec<Rc<Vars>>,
    ) -> Rc<Self> {
        self.child(Kind::Import { file }, keywords.clone(), Some(origin), parameters)
    }

    pub(crate) fn include(
        self: &Rc<Self>,
        origin: Rc<Origin>,
        file: Option<Arc<str>>,
        parameters: Vec<Rc<Vars>>,
    ) -> Rc<Self> {
        self.child(Kind::Include { file }, Rc::default(), Some(origin), parameters)
    }

    pub(crate) fn apply(self: &Rc<Self>, application: Application) -> Rc<Self> {
        let origin = Some(application.role.origin.clone());
        self.child(Kind::Role(Rc::new(application)), Rc::default(), origin, Vec::new())
    }

    /// This ancestor and those above it.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ancestor| ancestor.parent.as_deref())
    }

    pub(crate) fn applications(&self) -> impl Iterator<Item = &Application> {
        self.lineage().filter_map(|ancestor| match &ancestor.kind {
            Kind::Role(application) => Some(&**application),
            _ => None,
        })
    }

    pub(crate) fn application(&self) -> Option<&Application> {
        self.in_scope.application.as_deref()
    }

    pub(crate) fn role(&self) -> Option<&Rc<Role>> {
        self.application().map(|application| &application.role)
    }

    pub(crate) fn application_id(&self) -> flushline_trace::Application {
        self.role().map(|role| Rc::as_ptr(role).addr())
    }

    /// The conditions that came with the nearest role, rather than from inside it.
    pub(crate) fn conditions_of_application(&self) -> &[Inherited] {
        let applied = self.lineage().find(|ancestor| matches!(ancestor.kind, Kind::Role(_)));
        applied.map_or(&[], |ancestor| &ancestor.conditions)
    }

    pub(crate) fn has_conditions_within_role(&self) -> bool {
        self.conditions.len() > self.conditions_of_application().len()
    }

    /// The nearest block, import or include that has a keyword.
    pub(crate) fn holder_of(&self, setting: Setting) -> Option<Location> {
        let holder = self.lineage().find(|ancestor| ancestor.keywords.get(setting).is_some())?;
        match &holder.kind {
            Kind::Block(origin) => Some(origin.at.clone()),
            Kind::Import { .. } => holder.origin.as_ref().map(|origin| origin.at.clone()),
            _ => None,
        }
    }

    /// The nearest ancestor's line that gives this setting a value that must be validated.
    pub(crate) fn line_of_doubtful(&self, setting: Setting) -> Option<&Location> {
        self.lineage().find_map(|ancestor| match &ancestor.kind {
            Kind::Role(it) => it.roles().rev().find_map(|it| it.keywords.line_of_doubtful(setting)),
            _ => ancestor.keywords.line_of_doubtful(setting),
        })
    }

    /// The roles whose imports and includes lead here, innermost first.
    pub(crate) fn importing_roles(&self) -> impl Iterator<Item = &Rc<Role>> {
        self.applications().skip(1).map(|application| &application.role)
    }

    /// The imported and included task files that lead here, innermost first.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.lineage().filter_map(Self::file)
    }

    pub(crate) fn file(&self) -> Option<&Arc<str>> {
        match &self.kind {
            Kind::Import { file } | Kind::Include { file } => file.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn is_import_or_include(&self) -> bool {
        matches!(self.kind, Kind::Import { .. } | Kind::Include { .. })
    }

    /// Whether an include stands between here and the nearest role or play.
    pub(crate) fn is_in_included_file(&self) -> bool {
        let mut within =
            self.lineage().take_while(|ancestor| !matches!(ancestor.kind, Kind::Role(_)));
        within.any(|ancestor| matches!(ancestor.kind, Kind::Include { .. }))
    }

    /// The ancestors that were loaded together with this one: those below the nearest include.
    pub(crate) fn loaded_together(&self) -> impl Iterator<Item = &Self> {
        self.lineage().take_while(|ancestor| !matches!(ancestor.kind, Kind::Include { .. }))
    }

    /// The values of a keyword that reach the tasks below, the strongest first.
    pub(crate) fn settings(&self, setting: Setting, found: &mut Vec<Value>) {
        if self.in_scope.settings & setting.bit() == 0 {
            return;
        }
        let above =
            |found: &mut Vec<Value>| self.parent.iter().for_each(|it| it.settings(setting, found));
        let Kind::Role(application) = &self.kind else {
            found.extend(self.keywords.get(setting).cloned());
            return above(found);
        };
        // Ansible asks a block's parent before its role, and every parent asks the play.
        let is_listed = self.parent.as_ref().is_some_and(|parent| matches!(parent.kind, Kind::Top));
        if !is_listed {
            above(found);
        }
        let roles = application.roles().rev();
        found.extend(roles.filter_map(|role| role.keywords.get(setting).cloned()));
        if is_listed {
            above(found);
        }
    }

    /// This ancestor as it is while its role loads, before the role is applied. The handlers of an
    /// import get this parent, so they inherit nothing from outside the importing role.
    pub(crate) fn while_loading(
        self: &Rc<Self>,
        alone: &dyn Fn(&Rc<Role>) -> Application,
    ) -> Rc<Self> {
        match (&self.kind, &self.parent) {
            (Kind::Role(application), Some(_)) => self.top().apply(alone(&application.role)),
            (Kind::Block(_) | Kind::Import { .. }, Some(parent)) => {
                let (keywords, origin) = (self.keywords.clone(), self.origin.clone());
                let parent = parent.while_loading(alone);
                parent.child(self.kind.clone(), keywords, origin, self.parameters.clone())
            }
            _ => self.clone(),
        }
    }

    fn top(self: &Rc<Self>) -> &Rc<Self> {
        match (&self.kind, &self.parent) {
            (Kind::Top, _) | (_, None) => self,
            (_, Some(parent)) => parent.top(),
        }
    }
}
