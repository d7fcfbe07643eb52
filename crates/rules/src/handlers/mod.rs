//! The rules about notifications and their fates.

pub(crate) mod distant_flush;
pub(crate) mod failing_handler;
pub(crate) mod handler_context;
pub(crate) mod inherited_condition;
pub(crate) mod lost_notification;
pub(crate) mod lost_on_failure;
pub(crate) mod misplaced_notify;
pub(crate) mod notify_never_fires;
pub(crate) mod relay_handler;
pub(crate) mod release_dependent;
pub(crate) mod shadowed_handler;
pub(crate) mod unknown_handler;
pub(crate) mod unused_handler;
