//! Ansible's filters on scalars, paths and data formats.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value, python};
use flushline_source::yaml;

use super::{collections, paths, regex, sets};
use crate::release::{Release, Switch};
use crate::syntax::value_of;

/// Filters that exist in ansible-core or a redirected collection, but whose results are unknown:
/// they depend on the controller, on randomness, or on code that is not simulated.
const UNKNOWN: &[&str] = &[
    "checksum",
    "combinations",
    "comment",
    "expanduser",
    "expandvars",
    "fileglob",
    "from_yaml_all",
    "hash",
    "human_readable",
    "human_to_bytes",
    "log",
    "mask_secrets",
    "md5",
    "password_hash",
    "permutations",
    "realpath",
    "register_secret",
    "rekey_on_member",
    "relpath",
    "root",
    "sha1",
    "shuffle",
    "strftime",
    "to_datetime",
    "to_nice_yaml",
    "to_uuid",
    "to_yaml",
    "unvault",
    "urldecode",
    "urlsplit",
    "vault",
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
    "random_mac",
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
        "quote" => Plugin::known(|_, args| Ok(quote(args.input()).into())),
        "b64encode" => Plugin::known(|_, args| Ok(STANDARD.encode(utf8_input(args)?).into())),
        "b64decode" => Plugin::known(|_, args| {
            let bytes = STANDARD.decode(utf8_input(args)?).map_err(|_| Error::undecided())?;
            String::from_utf8(bytes).map(Value::from).map_err(|_| Error::undecided())
        }),
        "from_json" => Plugin::known(|_, args| python::from_json(args.input().text()?)),
        "from_yaml" => Plugin::known(from_yaml),
        "to_json" => Plugin::known(|_, args| to_json(args, None, false)),
        "to_nice_json" => Plugin::known(|_, args| to_json(args, Some(4), true)),
        _ if UNKNOWN.contains(&name) => Plugin::UNKNOWN,
        _ => {
            return collections::filter(name)
                .or_else(|| regex::filter(name, release))
                .or_else(|| sets::filter(name, release))
                .or_else(|| paths::filter(name, release));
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

fn quote(value: &Value) -> String {
    let text = if matches!(value, Value::None) { String::new() } else { python::str(value) };
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    if !text.is_empty() && text.chars().all(is_safe) {
        text
    } else {
        format!("'{}'", text.replace('\'', "'\"'\"'"))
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

fn to_json(args: &Args, indent: Option<i64>, sort_keys: bool) -> Result<Value> {
    if args.named.iter().any(|(name, _)| !matches!(&**name, "indent" | "sort_keys")) {
        return Err(Error::undecided());
    }
    let indent = args.given(1, "indent").map(Value::int).transpose()?.or(indent);
    let sort_keys = args.get(2, "sort_keys").map_or(Ok(sort_keys), Value::is_truthy)?;
    python::to_json(args.input(), indent, sort_keys).map(Value::from)
}
