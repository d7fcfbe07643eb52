//! Files with unknowns in them: where the holes are, and which edits make them other holes.
#![cfg(test)]

use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{
    Args, Dialect, Evaluator, Loader, Memo, Output, Part, Place, Plugin, Proxy, Result, Scope,
    Template, Unknown, Value, python,
};

/// `x`, `y` and `xs` are unknown, and `a` and `b` are the two values. Every include is `part`.
struct Revision {
    values: [&'static str; 2],
    part: &'static str,
    memo: Memo,
}

fn with(a: &'static str, b: &'static str) -> Revision {
    Revision { values: [a, b], part: "", memo: Memo::default() }
}

impl Revision {
    fn render(&self, source: &str, logic: &Logic) -> Result<Value> {
        let evaluator = Evaluator::new(self, logic, Dialect::PLAIN, Guard::ALWAYS);
        evaluator.render_file(&parsed("main", source), self, Output::Text)
    }
}

fn parsed(file: &str, source: &str) -> Rc<Template> {
    Rc::new(Template::whole(Place { file: file.into(), line: 1 }, source.into(), Rc::default()))
}

impl Loader for Revision {
    fn load(&self, _: &Value, _: &Evaluator<'_>) -> Result<Vec<(Guard, Rc<Template>)>> {
        Ok(vec![(Guard::ALWAYS, parsed("part", self.part))])
    }
}

impl Scope for Revision {
    fn variable(&self, name: &str, _: &Evaluator<'_>) -> Result<Value> {
        Ok(match name {
            "x" | "y" | "xs" => Unknown::named(name, ()).into(),
            "a" | "b" => python::literal(self.values[usize::from(name == "b")]).unwrap(),
            _ => Value::undefined(name),
        })
    }

    fn plugin_name<'n>(&self, name: &'n str) -> &'n str {
        name
    }

    fn filter(&self, _: &str) -> Option<Plugin> {
        None
    }

    fn test(&self, _: &str) -> Option<Plugin> {
        None
    }

    fn may_have_plugin(&self, name: &str) -> bool {
        name == "custom"
    }

    fn call(&self, name: &str, args: &Args, evaluator: &Evaluator<'_>) -> Option<Result<Value>> {
        (name == "now").then(|| Ok(evaluator.volatile(Unknown::call(name, args), false)))
    }

    fn member(&self, _: &Proxy, _: &Value, _: &Evaluator<'_>) -> Result<Value> {
        unreachable!()
    }

    fn contains(&self, _: &Unknown, _: &Value, _: &Evaluator<'_>) -> Option<Guard> {
        None
    }

    fn memo(&self) -> &Memo {
        &self.memo
    }

    fn whole(&self, _: &Proxy, _: &Evaluator<'_>) -> Result<Value> {
        unreachable!()
    }
}

/// A hole reads as `_`, or as its options in angle brackets.
fn shape(text: &Value) -> String {
    let Value::Unknown(unknown) = text else { return text.text().unwrap().into() };
    let of_part = |part: &Part| match part {
        Part::Text(text) => text.to_string(),
        Part::Unknown(hole) => hole.options().map_or("_".into(), |options| {
            format!("<{}>", options.iter().map(|it| shape(&it.1)).collect::<Vec<_>>().join("|"))
        }),
    };
    unknown.pattern().iter().map(of_part).collect()
}

#[test]
fn holes_are_local() {
    for (source, expected) in [
        ("a {{ x }} b\n", "a _ b\n"),
        ("1{% if x %}2{{ y }}{% elif y %}3{% endif %}4{% if y %}5{% endif %}6", "1<2_|3|>4<5|>6"),
        ("1\n{% if x %}\n2\n{% endif %}\n", "1\n<2\n|>"),
        ("1{% if x %}\n2\n{% endif %}\n", "1<2\n|><|\n>"),
        ("[{% for i in xs %}s {{ i }};{% else %}none{% endfor %}]", "[<s _;|none>]"),
        ("[{% for i in [1, 2] if x == i %}{{ i }}{% endfor %}]", "[<1|><2|>]"),
        ("[{% for i in ([1] if x else [2, 3]) %}{{ i }}{% endfor %}]", "[<23|1>]"),
        (
            "{% for i in [1, 2] %}{% if x == i %}{% break %}{% endif %}{{ i }}{% endfor %}.",
            "<1|><2|>.",
        ),
        (
            "{% set n = namespace(p=1, q=2) %}{% for i in xs %}{% set n.p = i %}{% endfor %}{{ n.p }} {{ n.q }}",
            "_ 2",
        ),
        (
            "{% set p, q = [], [1] %}{% for i in xs %}{% do p.append(i) %}{% endfor %}{{ p }} {{ q }}",
            "_ [1]",
        ),
        ("a {{ dict(**x) }} b", "a _ b"),
        ("{{ [1, x] }}", "[1, _]"),
        (
            "{{ {'k': x, 'l': 'u' ~ y, 'm': 1 if x else 2} | tojson }}",
            r#"{"k": _, "l": "u_", "m": <1|2>}"#,
        ),
        (
            "{% filter indent(2) %}\n1\n{% if x %}\n2\n{% endif %}\n{{ y }}{% endfilter %}",
            "1\n<  2\n|>  _",
        ),
        ("{{ (' a-' ~ x ~ '-b ') | trim | replace('-', '+') }}", "a+_+b"),
        ("{{ ('a' ~ x) | replace('ab', '') }}", "_"),
        ("{{ '%s:%s' | format(x, 80) }} {{ '%5s' % (x,) }}", "_:80 _"),
        (
            "{% macro m(v) %}({% for i in v %}{{ m(i) }}{% endfor %}){% endmacro %}{{ m(x) }}",
            "(<_|>)",
        ),
        ("{% for i in xs recursive %}({{ loop(i) }}){% endfor %}", "<(_)|>"),
    ] {
        let text = with("1", "1").render(source, &Logic::default());
        assert_eq!(shape(&text.unwrap()), expected, "{source}");
    }
}

#[test]
fn a_hole_depends_on_what_it_reads_and_on_nothing_else() {
    for source in [
        "{% for i in xs %}{{ i }}{{ a }}{% endfor %}",
        "{% for i in xs if i == a %}{{ i }}{% endfor %}",
        "{% for i in xs %}{% if not loop.first %}{{ a }}{% endif %}{% endfor %}",
        "{% for i in xs %}{{ i }}{% if i == a %}{% break %}{% endif %}{% endfor %}",
        "{% set n = namespace(seen=false) %}{% for i in xs %}{% if n.seen %}{{ a }}{% endif %}{% set n.seen = true %}{% endfor %}",
        "{% set l = [] %}{% for i in xs %}{% do l.append(a) %}{% endfor %}{{ l | length }}",
        "{% set l = [a] %}{% for i in xs %}{% do l.append(i) %}{% endfor %}{{ l }}",
        "{% set d = {} %}{% for i in xs %}{% do d.setdefault(i, []).append(a) %}{% endfor %}{{ d }}",
        "{% set d = {'k': []} %}{% do d[x].append(a) %}{{ d }}",
        "{% set l = [] %}{% do l.append([a]) %}{{ l[x] }}",
        "{% do xs.append(a) %}{{ xs }}",
        "{{ dict(k=a, **x) }}",
        "{% macro m() %}{{ a }}{% endmacro %}{{ m(*xs) }}",
        "{% autoescape true %}{{ a }}{% endautoescape %}",
        "{{ +a }}",
    ] {
        let logic = Logic::default();
        let id = |a, b| with(a, b).render(source, &logic).unwrap().identity();
        assert_eq!(id("1", "1"), id("1", "2"), "{source}");
        assert_ne!(id("1", "1"), id("2", "1"), "{source}");
    }
}

#[test]
fn a_hole_depends_on_its_code_but_not_on_its_line() {
    let logic = Logic::default();
    let id = |source: &str| with("1", "1").render(source, &logic).unwrap().identity();
    for source in ["{% for i in xs %}old{% endfor %}", "{{ dict(old=1, **x) }}"] {
        assert_eq!(id(source), id(&format!("{{# moved #}}\n{source}")));
        assert_ne!(id(source), id(&source.replace("old", "new")));
    }
}

#[test]
fn the_order_of_keys_reaches_a_custom_filter() {
    let logic = Logic::default();
    let id = |a| with(a, "1").render("{{ a | custom }}", &logic).unwrap().identity();
    assert_ne!(id("{'p': 1, 'q': 2}"), id("{'q': 2, 'p': 1}"));
}

#[test]
fn the_clock_and_chance_differ_in_each_run() {
    for (source, differs, is_volatile) in [
        ("at {{ now() | string | upper }}", true, true),
        ("{% if x %}{{ 60 | random }}{% endif %}", true, true),
        ("{% for i in xs %}{{ range(60) | random }}{% endfor %}", true, true),
        ("{{ now().strftime('%H:%M') }}", true, true),
        ("{{ now().year }} {{ now().strftime('%Y-%m-%d') }}", true, false),
        ("{{ 60 | random(seed=x) }}", false, false),
    ] {
        let logic = Logic::default();
        let [first, second] = [1, 2].map(|run| {
            let mut revision = with("1", "1");
            revision.memo.run = run;
            revision.render(source, &logic).unwrap()
        });
        assert_eq!(first.identity() != second.identity(), differs, "{source}");
        assert_eq!(first.is_volatile(), is_volatile, "{source}");
    }
}

#[test]
fn an_error_has_its_file_and_line() {
    for (source, part, expected) in [
        ("1\n{% if true %}\n{{ nope }}\n{% endif %}", "", ("main", 3)),
        ("1\n{% include 'part' %}", "1\n2\n3\n{{ 1 / 0 }}", ("part", 4)),
        ("1\n{% include 'part' %}", "1\n2\n{% if %}", ("part", 3)),
    ] {
        let revision = Revision { part, ..with("1", "1") };
        let place = revision.render(source, &Logic::default()).unwrap_err().place.unwrap();
        assert_eq!((&*place.file, place.line), expected);
    }
}

#[test]
fn cycles_end() {
    let cycles = || {
        for part in [
            "{% include 'part' %}{% include 'part' %}",
            "{% extends 'part' %}",
            "{% import 'part' as m %}",
            "{% if x %}{% include 'part' %}{% else %}{% include 'part' %}{% endif %}",
            "{% block b %}{{ self.b() }}{% endblock %}",
            "{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}",
        ] {
            let text = Revision { part, ..with("1", "1") }.render(part, &Logic::default());
            assert!(!text.unwrap().is_known(), "{part}");
        }
    };
    // Frames are far larger without optimisation.
    std::thread::Builder::new().stack_size(8 << 20).spawn(cycles).unwrap().join().unwrap();
}
