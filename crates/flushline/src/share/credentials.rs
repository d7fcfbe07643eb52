//! Tells what looks like a credential. Looks can deceive both ways, so this is the last line of
//! defence: most values stay behind because the analysis has no use for them.

use super::draft::MASK;
use super::vocabulary::among;

const PASSWORDS: &str = "pass passcode passphrase passwd password passwords pw pwd";
const OTHER_SECRETS: &str = "apikey auth authorization bearer cookie credential credentials creds \
    dsn key keys licence license pin psk secret secrets token tokens webhook";
/// After the word for a secret, these show that the value is only about one.
const HARMLESS_ENDINGS: &str =
    "changed dest dir enabled file id length method mode name path size src state ttl type url";
const TOKEN_OPENINGS: &str =
    "AKIA ASIA AIza eyJ ghp_ gho_ ghs_ github_pat_ glpat- hvs. npm_ pypi- sk_live_ xoxb- xoxp-";

/// Whether a variable, an argument or an option of this name holds a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    let words = words_of(name);
    let is_secret = |word: &String| {
        among(word, PASSWORDS)
            || among(word, OTHER_SECRETS)
            || ["password", "passwd", "secret", "token"].iter().any(|it| word.contains(it))
    };
    words.iter().any(is_secret) && words.last().is_some_and(|last| !among(last, HARMLESS_ENDINGS))
}

pub(super) fn is_password_name(name: &str) -> bool {
    words_of(name).last().is_some_and(|last| among(last, PASSWORDS) || last.ends_with("password"))
}

/// In lower case, from `snake_case`, `kebab-case` or `camelCase`.
fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for it in name.chars() {
        spaced.extend((it.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(it.to_ascii_lowercase());
        previous = it;
    }
    spaced
        .split(|it: char| !it.is_alphabetic())
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether it could be a word of a sentence, a name in code, a version or a path.
pub(super) fn is_ordinary(word: &str) -> bool {
    let rest = word.get(1..).unwrap_or_default();
    word.starts_with(['/', '~'])
        || rest.chars().all(|it| it.is_lowercase() || "_-./".contains(it))
        || (word.len() < 6 && rest.chars().all(|it| it.is_alphanumeric() || it == '.'))
        || (rest.contains('.') && rest.chars().all(|it| it.is_ascii_digit() || it == '.'))
}

/// The pieces of a text that look like credentials, each with what it looks like.
pub(super) fn suspects(text: &str) -> Vec<(&str, &'static str)> {
    let mut found = Vec::new();
    for (start, _) in text.match_indices("://") {
        let authority = text[start + 3..]
            .split(|it: char| it.is_whitespace() || it == '/')
            .next()
            .unwrap_or_default();
        if let Some((login, _)) = authority.rsplit_once('@') {
            let is_secret = login.contains(':') || !is_ordinary(login);
            found.extend(is_secret.then_some((login, "a password in an address")));
        }
    }
    if text.contains("PRIVATE KEY") || text.contains("$ANSIBLE_VAULT") {
        found.push((text.trim(), "a key"));
    }
    // How many more words may be the secret that a word before them has announced.
    let (mut announced, mut is_assigned) = (0u8, false);
    for word in text
        .split(|it: char| it.is_whitespace() || "\"'`,;&()[]{}".contains(it))
        .filter(|it| !it.is_empty())
    {
        let (name, value) = word.split_once(['=', ':']).unwrap_or((word, ""));
        let value = value.trim_start_matches('=');
        if name.is_empty() && value.is_empty() {
            is_assigned = announced == 2;
            continue;
        }
        let is_announcing = is_secret_name(name) || among(name, "-p -u --user");
        if is_announcing && !value.is_empty() && !value.starts_with('/') {
            found.push((value, "a password or a token"));
        } else if announced > 0
            && !word.starts_with(['-', '/'])
            && (is_assigned || (!is_ordinary(word) && !word.chars().all(char::is_alphabetic)))
            && !is_secret_name_alone(word)
        {
            found.push((word, "a password or a token"));
        } else {
            let pieces = word.split(|it: char| !it.is_alphanumeric() && !"_-+.$".contains(it));
            found.extend(pieces.filter(|it| is_token(it)).map(|it| (it, "a token")));
        }
        is_assigned =
            is_announcing && (is_password_name(name) && (name.starts_with("--") || name != word));
        announced = if is_announcing && value.is_empty() { 2 } else { announced.saturating_sub(1) };
    }
    found.retain(|(piece, _)| {
        piece.len() > 3
            && !piece.contains(MASK)
            && !among(&piece.to_lowercase(), "true false none null")
    });
    found
}

/// `API_TOKEN` names a secret, and is none.
fn is_secret_name_alone(word: &str) -> bool {
    !word.contains(|it: char| it.is_ascii_digit())
        && words_of(word).len() <= 2
        && is_secret_name(word)
}

fn is_token(word: &str) -> bool {
    let has_opening = word.len() >= 12 && TOKEN_OPENINGS.split(' ').any(|it| word.starts_with(it));
    let is_hash = word.starts_with('$') && word.len() >= 20 && word.matches('$').count() >= 3;
    let says_so = ["secret", "passw"].iter().any(|it| word.to_lowercase().contains(it))
        && !is_ordinary(word)
        && !is_secret_name_alone(word);
    has_opening || is_hash || says_so || word.split(['_', '-', '.']).any(is_random)
}

/// Whether digits and letters, or the two cases, take turns more often than they do in words.
fn is_random(word: &str) -> bool {
    let turns = |class: fn(&u8) -> bool| {
        word.as_bytes().windows(2).filter(|it| class(&it[0]) != class(&it[1])).count()
    };
    (word.len() >= 6 && turns(u8::is_ascii_digit) >= 3)
        || (word.len() >= 12 && turns(u8::is_ascii_uppercase) * 2 >= word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_talk_of_them() {
        for (text, secret) in [
            ("https://bob:swordfish@git.example/a", "bob:swordfish"),
            ("mysql --password swordfish", "swordfish"),
            ("curl -u bob:hunter2 localhost", "bob:hunter2"),
            ("PGPASSWORD=swordfish psql", "swordfish"),
            ("Authorization: Bearer abc123xyz", "abc123xyz"),
            ("Log in with password hunter2", "hunter2"),
            (r#"{"password": "swordfish"}"#, "swordfish"),
            ("Use AKIAIOSFODNN7EXAMPLE", "AKIAIOSFODNN7EXAMPLE"),
            ("/hooks/9f8e7d6c5b4a/run", "9f8e7d6c5b4a"),
        ] {
            assert_eq!(suspects(text).first().map(|it| it.0), Some(secret), "{text}");
        }
        for text in [
            "Set the root password for MySQL",
            "Gen_certs | set etcd_secret_changed",
            "ssh://git@git.example/a.git",
            "Check the sha256sum of python3.11 for x86_64",
            "openssl --key=/etc/ssl/a.key",
            "Add the GPG key of PostgreSQL",
            r#"kubectl patch ds a -p '{"spec":{"template": 1}}'"#,
        ] {
            assert_eq!(suspects(text), [], "{text}");
        }
    }

    #[test]
    fn names() {
        assert!(
            ["db_pass", "apiKey", "MYSQL_PWD", "ansible_become_password"]
                .into_iter()
                .all(is_secret_name)
        );
        assert!(!["bypass", "token_file", "keyboard", "author"].into_iter().any(is_secret_name));
    }
}
