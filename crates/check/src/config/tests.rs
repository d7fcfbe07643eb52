//! Checks that the parser and the schema agree on valid and invalid settings.

use flushline_source::bundle::Bundle;
use flushline_source::yaml::{self, Kind, Node};
use serde_json::{Value, json};

use super::parse::parse;
use super::{Config, RULES};

const PAGE: &str = include_str!("../../../../docs/reference/configuration.md");
const RIGHT: [&str; 5] = [
    "",
    "site: https://docs.example/flushline",
    "{rules: , exclude: , ansible: , vary: , contracts: }",
    "vary: {a: 1, b: [true, x]}",
    "contracts: [{why: w, step: [{effect: 're*'}, {id: a}], then: {sls: [a, b], function: c}}]",
];
const WRONG: [&str; 19] = [
    "site: [a]",
    "contract: []",
    "rules: {unused-handlers: off}",
    "rules: {unused-handler: warn}",
    "ansible: {least: '2.14'}",
    "vary: [a]",
    "vary: {a: []}",
    "vary: {a: [1.5]}",
    "vary: {a: [[b]]}",
    "contracts: {why: w}",
    "contracts: [{step: {name: a}, needs: {name: b}}]",
    "contracts: [{why: w, step: {name: a}}]",
    "contracts: [{why: w, step: a, needs: {name: b}}]",
    "contracts: [{why: w, step: {}, needs: {name: b}}]",
    "contracts: [{why: w, step: {roles: a}, needs: {name: b}}]",
    "contracts: [{why: w, step: {effect: restart}, needs: {name: b}}]",
    "contracts: [{why: w, step: {unit: a, path: b}, needs: {name: b}}]",
    "contracts: [{why: w, step: {name: a}, needs: {name: []}}]",
    "contracts: [{why: w, step: {name: a}, needs: {name: b}, scope: play}]",
];

pub(super) fn assert_agreement(schema: &Value) {
    let documented = PAGE.split("```yaml\n").skip(1).filter_map(|it| it.split("```").next());
    let examples = RULES.iter().flat_map(|it| it.near_misses.iter().chain([&it.failing]));
    let files = examples.flat_map(|it| Bundle::parse(it).unwrap().files);
    let carried = files.filter(|it| it.0 == "flushline.yml").map(|it| it.1);
    let right = documented.chain(carried).chain(RIGHT).map(|text| (text, true));
    for (text, is_right) in right.chain(WRONG.map(|text| (text, false))) {
        let parsed = parse("flushline.yml", text, Config::default());
        assert_eq!(parsed.is_ok(), is_right, "{text}: {parsed:?}");
        let value = as_json(&yaml::parse(text).unwrap());
        assert_eq!(is_valid(&value, schema, schema), is_right, "{text}");
    }
}

fn as_json(node: &Node) -> Value {
    match &node.kind {
        Kind::Bool(flag) => json!(flag),
        Kind::Int(number) => json!(number),
        Kind::Float(number) => json!(number),
        Kind::List(items) => items.iter().map(as_json).collect(),
        Kind::Map(entries) => {
            entries.iter().map(|it| (it.0.to_text().unwrap(), as_json(&it.1))).collect()
        }
        _ => json!(node.as_text()),
    }
}

/// Supports only the keywords that the schema uses, because a full validator is slow to compile.
fn is_valid(value: &Value, schema: &Value, root: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return schema == true };
    let (items, members) = (value.as_array(), value.as_object());
    keywords.iter().all(|(keyword, wanted)| {
        let list = || wanted.as_array().unwrap().iter();
        let bound = || wanted.as_u64().unwrap() as usize;
        match keyword.as_str() {
            "$ref" => is_valid(value, root.pointer(&wanted.as_str().unwrap()[1..]).unwrap(), root),
            "type" => list().any(|name| has_type(value, name.as_str().unwrap())),
            "enum" => list().any(|it| it == value),
            "anyOf" => list().any(|it| is_valid(value, it, root)),
            "allOf" => list().all(|it| is_valid(value, it, root)),
            "not" => !is_valid(value, wanted, root),
            "minLength" => value.as_str().is_none_or(|it| it.len() >= bound()),
            "pattern" if wanted == "[*?]" => {
                value.as_str().is_none_or(|it| it.contains(['*', '?']))
            }
            "items" => items.into_iter().flatten().all(|it| is_valid(it, wanted, root)),
            "minItems" => items.is_none_or(|it| it.len() >= bound()),
            "maxItems" => items.is_none_or(|it| it.len() <= bound()),
            "minProperties" => members.is_none_or(|it| it.len() >= bound()),
            "required" => {
                members.is_none_or(|it| list().all(|name| it.contains_key(name.as_str().unwrap())))
            }
            "additionalProperties" => members.into_iter().flatten().all(|(name, member)| {
                is_valid(member, schema["properties"].get(name).unwrap_or(wanted), root)
            }),
            "properties" => keywords.contains_key("additionalProperties"),
            other => {
                ["$schema", "title", "description", "examples", "definitions"].contains(&other)
            }
        }
    })
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && number.is_i64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
