//! Where the playground and the rule pages are served. There is no default.

use flushline::Error;
use flushline::check::Config;
use flushline::share::Site;

const VARIABLE: &str = "FLUSHLINE_SITE";

/// The site's address. The environment variable overrides `flushline.yml`.
pub(crate) fn configured(config: &Config) -> Result<Option<Site>, Error> {
    match std::env::var_os(VARIABLE).filter(|address| !address.is_empty()) {
        Some(address) => match address.to_string_lossy().parse() {
            Ok(site) => Ok(Some(site)),
            Err(why) => Err(Error::new(format!("{VARIABLE} {why}"))),
        },
        None => Ok(config.site.clone()),
    }
}
