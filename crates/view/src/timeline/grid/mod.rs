//! What the page's tree grid needs beyond rows and lanes. A [`GridModel`] puts it all together.

mod align;
mod cell;
mod closing;
mod columns;
mod fates;
mod line;
mod model;
mod overview;
mod search;
mod sentence;
mod title;
mod units;

pub use crate::hosts::HostId;
pub use crate::services::{ServiceSummary, StaleService};
pub use cell::{Arrangement, initials};
pub use closing::{LeftStale, Missed, ServiceRow};
pub use columns::{Column, Side, Slot};
pub use fates::{FateCell, FateTable};
pub use line::TaskLine;
pub use model::{GridModel, Line};
pub use overview::{Landmark, LandmarkKind, Overview};
pub use title::Title;
pub use units::{UnitNews, UnitNote};
