use super::*;

fn subject(logic: &Logic, name: &str) -> Subject {
    logic.subject(name.bytes().fold(0, |sum, byte| sum * 256 + u64::from(byte)), &name.into(), None)
}

fn text(logic: &Logic, guard: Guard) -> String {
    logic.describe(guard).unwrap().to_string()
}

#[test]
fn one_value_cannot_equal_two_constants() {
    let logic = Logic::default();
    let os = subject(&logic, "os");
    let [debian, suse] =
        ["'Debian'", "'Suse'"].map(|it| logic.equals(os, logic.constant(it, true)));
    assert_eq!(logic.and(debian, suse), Guard::NEVER);
    assert!(logic.implies(debian, logic.truthy(os)));
    assert!(logic.implies(debian, logic.not(logic.equals(os, Constant::UNDEFINED))));
    assert_eq!(text(&logic, logic.not(logic.or(debian, suse))), "os not in ['Debian', 'Suse']");
}

#[test]
fn wording_finds_the_factors_however_they_interleave() {
    let logic = Logic::default();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| logic.truthy(subject(&logic, name)));
    let product = logic.and(logic.or(a, c), logic.or(logic.not(b), d));
    assert_eq!(text(&logic, product), "(a or c) and (not b or d)");
    assert_eq!(text(&logic, logic.or(logic.and(a, b), logic.and(a, c))), "a and (b or c)");
    let switch = logic.or(logic.and(a, c), logic.without(b, c));
    assert_eq!(text(&logic, switch), "a and b or a and c or b and not c");
}

#[test]
fn premises_decide_later_unknowns_with_the_same_label() {
    let logic = Logic::default();
    let debian = logic.constant("'Debian'", true);
    assert!(logic.assume(logic.equals(subject(&logic, "os"), debian)));
    logic.pin_labels();
    let later = logic.subject(99, &"os".into(), None);
    assert_eq!(logic.equals(later, debian), Guard::ALWAYS);
    assert_eq!(logic.forced("os"), Some(debian));
    assert!(!logic.assume(logic.not(logic.truthy(later))));
}

#[test]
fn a_formula_past_the_budget_becomes_opaque() {
    let logic = Logic::default();
    let atoms: Vec<_> = (0..60).map(|n| logic.fresh(&format!("x{n}"))).collect();
    let pairs = (0..30).map(|n| logic.and(atoms[n], atoms[n + 30]));
    assert!(!logic.any(pairs).is_decided());
    assert!(logic.overflows() > 0);
}

/// Three subjects, each one of: two truthy constants, undefined, another truthy or falsy value.
const WORLDS: u32 = 125;

/// A random formula with its truth table.
fn formula(logic: &Logic, random: &mut fastrand::Rng, depth: u32) -> (Guard, u128) {
    if depth == 0 {
        let index = random.u32(0..3);
        let about = subject(logic, &format!("s{index}"));
        let (guard, values): (Guard, &[u32]) = match random.u32(0..4) {
            0 => (logic.equals(about, logic.constant("1", true)), &[0]),
            1 => (logic.equals(about, logic.constant("2", true)), &[1]),
            2 => (logic.equals(about, Constant::UNDEFINED), &[2]),
            _ => (logic.truthy(about), &[0, 1, 3]),
        };
        let holds = |world: &u32| values.contains(&(world / 5u32.pow(index) % 5));
        return (guard, (0..WORLDS).filter(holds).map(|world| 1 << world).sum());
    }
    let (left, right) = (formula(logic, random, depth - 1), formula(logic, random, depth - 1));
    match random.u32(0..3) {
        0 => (logic.and(left.0, right.0), left.1 & right.1),
        1 => (logic.or(left.0, right.0), left.1 | right.1),
        _ => (logic.without(left.0, right.0), left.1 & !right.1),
    }
}

#[test]
fn guards_are_equal_exactly_when_their_truth_tables_are() {
    let logic = Logic::default();
    let mut random = fastrand::Rng::with_seed(1);
    let formulas: Vec<_> = (0..300).map(|n| formula(&logic, &mut random, n % 4)).collect();
    for (left, left_table) in &formulas {
        for (right, right_table) in &formulas {
            assert_eq!(left == right, left_table == right_table);
            assert_eq!(logic.implies(*left, *right), left_table & !right_table == 0);
            assert_eq!(logic.and(logic.within(*left, *right), *right), logic.and(*left, *right));
        }
    }
}
