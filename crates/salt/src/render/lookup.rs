//! Look-ups in the pillar, the grains and the options, and the tables that they pick from.

use flushline_guard::Guard;
use flushline_jinja::{Args, Error, Evaluator, Key, Result, Unknown, Value, python};
use flushline_source::glob::fnmatch;

use super::{Context, location};
use crate::store::{Found, Store};
use crate::tree::is_glob;
use crate::{data, platform};

impl Context<'_> {
    pub(super) fn options(&self) -> Store {
        let mut options = Store::unknown("opts");
        // A deployment does not let templates see an ID that it has made up.
        let id = match self.minion.grains.find(&["id"]) {
            Found::Value(id) if self.world.is_deploying() => id,
            _ => self.minion.id.clone().into(),
        };
        options.merge(&Value::map([("id", id), ("test", false.into())]));
        options
    }

    pub(crate) fn find(&self, store: &str, path: &[&str], evaluator: &Evaluator<'_>) -> Found {
        if store == "opts" {
            return self.options().find(path);
        }
        if store == "pillar" {
            self.world.has_read_pillar(path);
        }
        let found = self.minion.store(store).find(path);
        let is_of_platform =
            store == "grains" && path.iter().all(|it| platform::GRAINS.contains(it));
        if is_of_platform && matches!(found, Found::Unknown(_)) {
            self.world.reads_platform(location(&evaluator.place()));
        }
        found
    }

    /// What is found, else the default, else an unknown or `absent`.
    fn found_or(
        &self,
        found: Found,
        default: Option<&Value>,
        absent: Value,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        let is_probing = self.world.choices.is_probing.get();
        match (&found, default) {
            (Found::Unknown(setting), Some(_)) => self.takes_default(setting, evaluator),
            (Found::Value(Value::Map(map)), _) => {
                map.rest.iter().for_each(|it| self.takes_default(it, evaluator))
            }
            _ => {}
        }
        Ok(match (found, default) {
            (Found::Value(value), _) if is_probing => value,
            (Found::Value(value), _) => data::closed(&value),
            (Found::Unknown(setting), Some(default)) if is_probing => {
                self.world.or_overridden(&evaluator.snapshot(default)?, &setting)
            }
            (_, Some(default)) => default.clone(),
            (Found::Unknown(unknown), None) => evaluator.admit(unknown.defined()),
            (Found::Unset, None) => absent,
        })
    }

    pub(super) fn method_of_store(
        &self,
        store: &str,
        method: &str,
        args: &Args,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        if method == "get" {
            let found = self.find(store, &[args.required(0, "key")?.text()?], evaluator);
            return self.found_or(found, args.get(1, "default"), Value::None, evaluator);
        }
        let whole = evaluator
            .whole(&Value::proxy(if store == "grains" { "grains" } else { "pillar" }, None))?;
        let map = whole.closed_map().ok().filter(|_| store != "opts");
        let entries = map.ok_or_else(Error::undecided)?.iter();
        match method {
            "copy" => Ok(whole.clone()),
            "keys" => Ok(Value::list(entries.map(|it| it.0.to_value()))),
            "values" => Ok(Value::list(entries.map(|it| it.1.clone()))),
            "items" => {
                Ok(Value::list(entries.map(|it| Value::tuple([it.0.to_value(), it.1.clone()]))))
            }
            _ => Err(Error::undecided()),
        }
    }

    /// `pillar.get`, `grains.get` and `config.get`, which look in these stores in turn.
    pub(super) fn get(
        &self,
        stores: &[&str],
        args: &Args,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        let delimiter = args.keyword("delimiter").and_then(Value::as_text).unwrap_or(":");
        let default = args.get(1, "default");
        let key = match args.required(0, "key")? {
            key @ (Value::Text(_) | Value::Int(_)) => python::str(key),
            // The key may be an edited one, so the default alone would hide a change.
            key if self.world.is_deploying() && !key.is_known() => return Err(Error::undecided()),
            key => {
                return default
                    .filter(|_| !key.is_undefined())
                    .cloned()
                    .ok_or_else(|| key.mismatch("text"));
            }
        };
        let path: Vec<&str> = key.split(delimiter).collect();
        let mut found = Found::Unset;
        for store in stores {
            // If several stores could hold the key, the last is where users would set it.
            match (self.find(store, &path, evaluator), &found) {
                (_, Found::Value(_)) | (Found::Unset, _) => {}
                (Found::Unknown(_), _) if *store == "opts" => {}
                (more, _) => found = more,
            }
        }
        let merges = stores == ["pillar"] && args.flag(2, "merge").unwrap_or(false);
        if let (true, Found::Value(value), Some(default)) = (merges, &found, default) {
            let merge_lists = args.flag(3, "merge_nested_lists").unwrap_or(false);
            let under = evaluator.snapshot(default)?;
            let both_lists = matches!((&under, value), (Value::List(_), Value::List(_)));
            return Ok(self.deep_merge(&under, value, merge_lists || both_lists, evaluator));
        }
        self.found_or(found, default, "".into(), evaluator)
    }

    /// A deep merge. The unknown parts of `over` are assumed to override nothing.
    pub(super) fn deep_merge(
        &self,
        under: &Value,
        over: &Value,
        merge_lists: bool,
        evaluator: &Evaluator<'_>,
    ) -> Value {
        let setting = match over {
            Value::Unknown(unknown) => Some(unknown),
            Value::Map(map) => map.rest.as_ref(),
            _ => None,
        };
        setting.iter().for_each(|it| self.takes_default(it, evaluator));
        let under = setting.map_or_else(|| under.clone(), |it| self.world.or_overridden(under, it));
        match (&under, over) {
            (Value::Map(_), Value::Unknown(_)) => under,
            _ if self.world.choices.is_probing.get() => data::merged(&under, over, merge_lists),
            _ => data::merged(&under, &data::closed(over), merge_lists),
        }
    }

    /// `grains.filter_by` and `pillar.filter_by`.
    pub(super) fn filter_by(
        &self,
        store: &str,
        args: &Args,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        let table = evaluator.snapshot(args.required(0, "lookup_dict")?)?;
        let Value::Map(entries) = &table else { return Err(table.mismatch("a mapping")) };
        let name = if store == "grains" { "grain" } else { "pillar" };
        let path: Vec<&str> = args.text_or(1, name, "os_family")?.split(':').collect();
        let entry = |key: &Key| entries.get(key).filter(|it| !matches!(it, Value::None));
        let named = |index, name| args.given(index, name).and_then(|it| it.to_key().ok());
        let keys: Vec<&Key> = entries.keys().collect();
        let default = match args.given(3, "default").map(|it| evaluator.snapshot(it)).transpose()? {
            Some(Value::Unknown(unknown)) => self.some_key(&keys, &unknown, evaluator)?.cloned(),
            Some(default) => default.to_key().ok(),
            None => Some("default".into()),
        };
        // The `default` and `base` keys are not possible values of the grain.
        let is_value = |key: &&Key| {
            Some(*key) != default.as_ref()
                && Some(*key) != named(4, "base").as_ref()
                && matches!(key, Key::Text(it) if !is_glob(it))
        };
        let values: Vec<&Key> = keys.iter().copied().filter(is_value).collect();
        let default = default.as_ref().and_then(entry);
        let key = match self.find(store, &path, evaluator) {
            Found::Unknown(unknown)
                if default.is_some() && platform::is_named_in(unknown.label()) =>
            {
                let at = location(&evaluator.place());
                self.world.choices.default_entry_at.borrow_mut().get_or_insert(at);
                None
            }
            Found::Value(Value::Unknown(unknown)) => self.pick_key(&values, &unknown, evaluator)?,
            Found::Unknown(unknown) => self.pick_key(&values, &unknown, evaluator)?,
            Found::Value(found) => {
                data::one_or_many(&found).iter().map(python::str).find_map(|value| {
                    let fits = |key: String| key == value || fnmatch(&key, &value);
                    keys.iter().copied().find(|key| fits(python::str(&key.to_value())))
                })
            }
            Found::Unset => None,
        };
        let own = key.and_then(entry).or(default);
        let merge = args.given(2, "merge").map(|it| evaluator.snapshot(it)).transpose()?;
        let merge = merge.filter(|it| it.is_truthy() != Ok(false));
        if let Some(wrong) =
            merge.as_ref().filter(|it| !matches!(it, Value::Map(_) | Value::Unknown(_)))
        {
            return Err(wrong.mismatch("a mapping to merge"));
        }
        let layers = [named(4, "base").and_then(|key| entry(&key)), own, merge.as_ref()];
        let layers = layers.into_iter().flatten().cloned();
        Ok(layers
            .reduce(|under, over| self.deep_merge(&under, &over, false, evaluator))
            .unwrap_or(Value::None))
    }

    /// When an unknown is each of the keys. Each is a case that a check can render.
    fn key_guards(
        &self,
        keys: &[&Key],
        unknown: &Unknown,
        evaluator: &Evaluator<'_>,
    ) -> Result<Vec<Guard>> {
        let value = Value::from(unknown.clone());
        let guards = keys.iter().map(|key| evaluator.equals(&value, &key.to_value()));
        let guards = guards.collect::<Result<Vec<_>>>()?;
        for guard in guards.iter().filter(|it| !it.is_decided()) {
            self.world.offer(&self.world.logic.formula(*guard));
        }
        Ok(guards)
    }

    /// The key that an unknown is taken to be, if any.
    fn pick_key<'k>(
        &self,
        keys: &[&'k Key],
        unknown: &Unknown,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<&'k Key>> {
        let (logic, guards) = (&self.world.logic, self.key_guards(keys, unknown, evaluator)?);
        let has_one =
            self.world.pick(logic.any(guards.iter().copied()), &location(&evaluator.place()));
        Ok(guards.iter().position(|it| has_one && logic.assume(*it)).map(|place| keys[place]))
    }

    /// Picks a key for an unknown `default`: the last possible one, which is usually the newest.
    fn some_key<'k>(
        &self,
        keys: &[&'k Key],
        unknown: &Unknown,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<&'k Key>> {
        let guards = self.key_guards(keys, unknown, evaluator)?;
        let place = guards.iter().rposition(|it| !self.world.logic.decide(*it).is_never());
        Ok(place
            .inspect(|it| self.world.take(guards[*it], &location(&evaluator.place())))
            .map(|it| keys[it]))
    }
}
