//! How templating differs between the releases of ansible-core.

use flushline_jinja::Dialect;

use crate::release::{Release, Switch};

/// The evaluator's rules for a release. `jinja2_native` is the setting of that name.
pub(crate) fn dialect(release: Release, jinja2_native: bool) -> Dialect {
    Dialect {
        native_types: release.has(Switch::NativeTypes) || jinja2_native,
        lazy_containers: release.has(Switch::LazyContainers),
        strict_undefined: release.has(Switch::StrictUndefined),
        indirect_undefined: release.has(Switch::IndirectUndefined),
    }
}
