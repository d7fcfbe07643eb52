use std::fmt;
use std::str::FromStr;

/// Where the playground is served. It ends in `/`, unless it names the page's own file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site(String);

impl Site {
    pub fn link(&self, fragment: &str) -> String {
        format!("{self}#{fragment}")
    }

    /// The address of another page of the site.
    pub fn page(&self, path: &str) -> String {
        format!("{}/{path}", self.0.rsplit_once('/').map_or("", |it| it.0))
    }

    pub fn rule_page(&self, rule: &str) -> String {
        self.page(&format!("rules/{rule}/"))
    }
}

impl FromStr for Site {
    /// A clause that follows the setting's name.
    type Err = &'static str;

    fn from_str(address: &str) -> Result<Self, Self::Err> {
        let rest = address.strip_prefix("https://").or_else(|| address.strip_prefix("http://"));
        let Some(rest) = rest.filter(|rest| rest.starts_with(|it| it != '/')) else {
            return Err("must be an address that starts with https:// or http://");
        };
        if rest.contains(|it: char| it.is_whitespace() || it.is_control() || "#?\"<>".contains(it))
        {
            return Err("must be a plain address, with no space, quote, query or fragment");
        }
        let is_whole = rest.ends_with('/') || (rest.contains('/') && rest.ends_with(".html"));
        Ok(Self(format!("{address}{}", if is_whole { "" } else { "/" })))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
