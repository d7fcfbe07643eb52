//! The execution modules that are pure. Any other call gives an unknown: no Python is ever run.

use flushline_jinja::{Args, Error, Evaluator, Result, Unknown, Value, python};
use flushline_source::path;

use super::{Context, dump, filters, has_placeholder, location};
use crate::target::Target;

impl Context<'_> {
    pub(super) fn function(
        &self,
        name: &str,
        args: &Args,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        if name.starts_with("log.") {
            return Ok(true.into());
        }
        let result = match name {
            "pillar.get" | "pillar.fetch" => self.get(&["pillar"], args, evaluator),
            "grains.get" | "grains.fetch" => self.get(&["grains"], args, evaluator),
            "config.get" | "config.option" => {
                self.get(&["opts", "grains", "pillar"], args, evaluator)
            }
            "grains.filter_by" => self.filter_by("grains", args, evaluator),
            "pillar.filter_by" => self.filter_by("pillar", args, evaluator),
            "defaults.merge" | "slsutil.update" => self.merge_in_place(name, args, evaluator),
            _ => self.pure(name, &snapshots(args, evaluator)?, evaluator),
        };
        match result {
            Err(error) if error == Error::undecided() => {
                Ok(self.unknown_result(name, &snapshots(args, evaluator)?, evaluator))
            }
            other => other,
        }
    }

    fn merge_in_place(&self, name: &str, args: &Args, evaluator: &Evaluator<'_>) -> Result<Value> {
        let (target, is_defaults) = (args.required(0, "dest")?, name == "defaults.merge");
        let over = match args.get(1, "src").or(args.keyword("upd")) {
            None | Some(Value::None) => return Ok(target.clone()),
            Some(over) => evaluator.snapshot(over)?,
        };
        let merge_lists =
            args.flag(if is_defaults { 2 } else { 3 }, "merge_lists").unwrap_or(false);
        let merged = self.deep_merge(&evaluator.snapshot(target)?, &over, merge_lists, evaluator);
        let copies =
            is_defaults && args.get(3, "in_place").is_some_and(|it| it.is_truthy() == Ok(false));
        match copies {
            true => Ok(merged),
            false => overwrite(target, merged, evaluator),
        }
    }

    fn pure(&self, name: &str, args: &Args, evaluator: &Evaluator<'_>) -> Result<Value> {
        let text = || args.input().text();
        Ok(match name {
            "pillar.items" | "pillar.raw" if args.positional.is_empty() => self.whole_pillar(),
            "grains.items" => self.minion.grains.whole(),
            "slsutil.merge" | "slsutil.merge_all" => {
                let is_pair = name == "slsutil.merge";
                let layers = match is_pair {
                    true => {
                        vec![args.required(0, "obj_a")?.clone(), args.required(1, "obj_b")?.clone()]
                    }
                    false => args.input().items()?,
                };
                let merge_lists =
                    args.flag(3 + usize::from(is_pair), "merge_lists").unwrap_or(false);
                let merged = layers
                    .into_iter()
                    .reduce(|under, over| self.deep_merge(&under, &over, merge_lists, evaluator));
                merged.unwrap_or(Value::None)
            }
            "defaults.deepcopy" => args.input().clone(),
            "slsutil.serialize" if matches!(text()?, "yaml" | "json") => {
                let is_block = args
                    .keyword("default_flow_style")
                    .is_some_and(|it| it.is_truthy() == Ok(false));
                let value = evaluator.masked(args.required(1, "obj")?)?;
                if text()? == "json" {
                    dump::json(&value, None, false)?
                } else {
                    dump::yaml(&value, !is_block)
                }
                .into()
            }
            "slsutil.file_exists" => self.tree.file(text()?).is_some().into(),
            "file.join" => filters::path_join(evaluator, args)?,
            "file.dirname" => path::parent(text()?).into(),
            "file.basename" => path::file_name(text()?).into(),
            "saltutil.runner" => {
                let mut named = args.named.clone();
                if let Some(Value::Map(more)) = args.keyword("kwarg") {
                    named.extend(
                        more.iter().map(|it| (python::str(&it.0.to_value()).into(), it.1.clone())),
                    );
                }
                let positional =
                    args.keyword("arg").map_or(Ok(args.from(1).to_vec()), Value::items)?;
                self.query(
                    args.required(0, "name")?.text()?,
                    &Args { positional, named },
                    evaluator,
                )?
            }
            "mine.get" | "manage.up" | "manage.down" => self.query(name, args, evaluator)?,
            _ if name.starts_with("match.") => {
                let target = Target::read(text()?, &name["match.".len()..]);
                target.note_grains(self.world, &location(&evaluator.place()));
                evaluator.boolean(self.matches(&target))
            }
            _ => return Err(Error::undecided()),
        })
    }

    /// A question about other minions.
    fn query(&self, name: &str, args: &Args, evaluator: &Evaluator<'_>) -> Result<Value> {
        let fleet = self.fleet.filter(|_| matches!(name, "mine.get" | "manage.up" | "manage.down"));
        let fleet = fleet.ok_or_else(Error::undecided)?;
        let place = if name == "mine.get" { 2 } else { 1 };
        let kind = args.get(place, "tgt_type").or(args.keyword("expr_form"));
        let text = args.get(0, "tgt").map_or(Ok("*".into()), |it| evaluator.masked(it))?;
        let target = Target::of(&text, kind.map_or(Ok("glob"), Value::text)?);
        target.note_grains(self.world, &location(&evaluator.place()));
        let ids = fleet.query(self.world, &target, name == "manage.down");
        // A target with an unknown part may match minions that it is not known to match.
        if ids.is_empty() && has_placeholder(&python::str(&text)) {
            return Err(Error::undecided());
        }
        let ids = ids.into_iter().map(Value::Text);
        if name != "mine.get" {
            return Ok(Value::list(ids));
        }
        let function = args.get(1, "fun").cloned().unwrap_or(Value::None);
        let entry = |id: Value| {
            let value = Unknown::call("salt.mine.get", &Args::new([id.clone(), function.clone()]));
            Ok((id.to_key()?, value.into()))
        };
        Ok(Value::map(ids.map(entry).collect::<Result<Vec<_>>>()?))
    }
}

pub(super) fn snapshots(args: &Args, evaluator: &Evaluator<'_>) -> Result<Args> {
    let named =
        args.named.iter().map(|(name, value)| Ok((name.clone(), evaluator.snapshot(value)?)));
    let positional = args.positional.iter().map(|value| evaluator.snapshot(value));
    Ok(Args {
        positional: positional.collect::<Result<_>>()?,
        named: named.collect::<Result<_>>()?,
    })
}

/// Puts `new` into the cell `old`. Mappings inside it stay the cells that other names may hold.
fn overwrite(old: &Value, new: Value, evaluator: &Evaluator<'_>) -> Result<Value> {
    let (Value::Cell(cell), Value::Map(entries)) = (old, &new) else {
        return evaluator.in_cells(new);
    };
    let Value::Map(before) = cell.borrow().clone() else { return evaluator.in_cells(new) };
    let members = entries.iter().map(|(key, value)| {
        Ok((
            key.clone(),
            overwrite(before.get(key).unwrap_or(&Value::None), value.clone(), evaluator)?,
        ))
    });
    let members = members.collect::<Result<Vec<_>>>()?;
    cell.replace(Value::open_map(members, entries.rest.clone()));
    Ok(old.clone())
}
