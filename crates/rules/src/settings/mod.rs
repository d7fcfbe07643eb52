//! Reads YAML that people write by hand, and says where and how it is wrong.

mod reader;
mod spelling;

pub use reader::{SettingsReader, word};
pub use spelling::{choices, choose};
