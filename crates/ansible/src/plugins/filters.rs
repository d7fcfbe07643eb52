//! Ansible's filters on scalars, paths and data formats.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value, python};
use flushline_source::yaml;

use super::yaml::{dump, dump_without_libyaml};
use super::{Behaviour, collections, paths, regex, sets, text, volatile};
use crate::release::{Release, Switch};
use crate::syntax::value_of;

/// Filters that exist in ansible-core or a redirected collection, but whose results are unknown:
/// they depend on the controller, or on code that is not simulated.
const UNKNOWN: &[&str] = &[
    "combinations",
    "expanduser",
    "expandvars",
    "fileglob",
    "from_yaml_all",
    "human_readable",
    "human_to_bytes",
    "log",
    "mask_secrets",
    "permutations",
    "realpath",
    "register_secret",
    "rekey_on_member",
    "relpath",
    "root",
    "to_datetime",
    "to_uuid",
    "unvault",
    "urldecode",
    "urlsplit",
    "win_basename",
    "win_dirname",
    "win_splitdrive",
    "cidr_merge",
    "comp_type5",
    "gcp_kms_decrypt",
    "gcp_kms_encrypt",
    "hash_salt",
    "hwaddr",
    "ip4_hex",
    "ipaddr",
    "ipmath",
    "ipsubnet",
    "ipv4",
    "ipv6",
    "ipwrap",
    "json_query",
    "k8s_config_resource_name",
    "network_in_network",
    "network_in_usable",
    "next_nth_usable",
    "nthhost",
    "parse_cli",
    "parse_cli_textfsm",
    "parse_xml",
    "previous_nth_usable",
    "reduce_on_network",
    "slaac",
    "type5_pw",
    "vlan_parser",
];

pub(crate) fn filter(name: &str, release: Release) -> Option<Plugin> {
    Some(match name {
        "bool" if release.has(Switch::BoolOfNoneIsFalse) => Plugin::partial(to_bool),
        "bool" => Plugin::partial(|ev, args| match args.input() {
            Value::None => Ok(Value::None),
            _ => to_bool(ev, args),
        }),
        "mandatory" => Plugin::anything(|_, args| match args.input() {
            Value::Undefined(why) => {
                Err(Error::failed(format!("a mandatory variable is missing: {why}")))
            }
            defined => Ok(defined.clone()),
        }),
        "ternary" => Plugin::anything(|ev, args| {
            let (yes, no) = (args.required(1, "true_val")?, args.required(2, "false_val")?);
            match (args.input(), args.given(3, "none_val")) {
                (Value::None, Some(value)) => Ok(value.clone()),
                (Value::Unknown(_), Some(_)) => Err(Error::undecided()),
                (input, _) => Ok(ev.either(ev.truth(input)?, yes.clone(), no.clone())),
            }
        }),
        "type_debug" => Plugin::known(|_, args| match args.input() {
            // Text has had several class names, by release and by origin.
            Value::Text(_) => Err(Error::undecided()),
            other => Ok(other.type_name().into()),
        })
        .ignoring_order(),
        "pow" => Plugin::known(|_, args| {
            Ok(args.input().float()?.powf(args.required(1, "y")?.float()?).into())
        }),
        "split" => {
            Plugin::known(|_, args| python::text_method(args.input().text()?, "split", args))
        }
        "b64encode" => Plugin::known(|_, args| Ok(STANDARD.encode(utf8_input(args)?).into())),
        "b64decode" => Plugin::known(|_, args| {
            let bytes = STANDARD.decode(utf8_input(args)?).map_err(|_| Error::undecided())?;
            String::from_utf8(bytes).map(Value::from).map_err(|_| Error::undecided())
        }),
        "from_json" => Plugin::known(|_, args| python::from_json(args.input().text()?)),
        "from_yaml" => Plugin::known(from_yaml),
        "to_json" => Plugin::partial(|ev, args| to_json(ev, args, false)).ignoring_order(),
        "to_nice_json" => Plugin::partial(|ev, args| to_json(ev, args, true)).ignoring_order(),
        "to_yaml" if !Behaviour::LibyamlEmitter.is_in(release) => {
            Plugin::partial(|ev, args| dump_without_libyaml(ev, args, false)).ignoring_order()
        }
        "to_nice_yaml" if !Behaviour::LibyamlEmitter.is_in(release) => {
            Plugin::partial(|ev, args| dump_without_libyaml(ev, args, true)).ignoring_order()
        }
        "to_yaml" => Plugin::partial(|ev, args| dump(ev, args, false)).ignoring_order(),
        "to_nice_yaml" => Plugin::partial(|ev, args| dump(ev, args, true)).ignoring_order(),
        _ if UNKNOWN.contains(&name) => Plugin::UNKNOWN,
        _ => {
            return collections::filter(name)
                .or_else(|| regex::filter(name, release))
                .or_else(|| sets::filter(name, release))
                .or_else(|| paths::filter(name, release))
                .or_else(|| text::filter(name))
                .or_else(|| volatile::filter(name));
        }
    })
}

fn to_bool(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    match args.input() {
        Value::Text(text) => {
            Ok(["yes", "on", "1", "true"].contains(&text.to_lowercase().as_str()).into())
        }
        Value::Unknown(unknown) if unknown.is_setting() => {
            Ok(evaluator.boolean(evaluator.truth(args.input())?))
        }
        Value::Unknown(_) => {
            Ok(evaluator.boolean(evaluator.truth(&evaluator.filtered("bool", args))?))
        }
        other => Ok(python::equal(other, &Value::Int(1)).into()),
    }
}

/// The input as text, unless an option asks for another encoding.
fn utf8_input(args: &Args) -> Result<String> {
    if args.all().len() == 1 { Ok(python::str(args.input())) } else { Err(Error::undecided()) }
}

fn from_yaml(_: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let Value::Text(text) = args.input() else { return Ok(args.input().clone()) };
    let tree = yaml::parse(text)
        .map_err(|error| Error::failed(format!("invalid YAML: {}", error.message)))?;
    Some(value_of(&tree, "")).filter(|value| !value.is_deferred()).ok_or_else(Error::undecided)
}

fn to_json(evaluator: &Evaluator<'_>, args: &Args, is_nice: bool) -> Result<Value> {
    let is_known = |name: &str| {
        matches!(name, "indent" | "sort_keys" | "ensure_ascii")
            || (name == "separators" && !is_nice)
    };
    let most_positional = if is_nice { 3 } else { 1 };
    if !args.named.iter().all(|option| is_known(&option.0))
        || args.positional.len() > most_positional
    {
        return Err(Error::undecided());
    }
    let flag = |index, name, default| args.get(index, name).map_or(Ok(default), Value::is_truthy);
    let indent = args.get(1, "indent").or(is_nice.then_some(&Value::Int(4)));
    let style = python::JsonStyle::new(indent, flag(2, "sort_keys", is_nice)?)?.ensure_ascii(flag(
        usize::MAX,
        "ensure_ascii",
        true,
    )?);
    let style = match args.given(usize::MAX, "separators").map(Value::items).transpose()?.as_deref()
    {
        Some([item, key]) => style.separators(item.text()?, key.text()?),
        Some(_) => return Err(Error::failed("expected two separators")),
        None if is_nice => style.separators(",", ": "),
        None => style,
    };
    style.write(args.input(), evaluator)
}
