//! One component a file. Each reads the state and sends actions through [`use_store`].

mod aftermath;
mod app;
mod command;
mod comparison;
mod controls;
mod embed;
mod explanations;
mod finding_list;
mod fix;
mod glyph;
mod handler_list;
mod headline;
mod inspector;
mod jobs;
mod log_dialog;
mod log_report;
mod notices;
mod paste_report;
mod pending_list;
mod plan;
mod printout;
mod questions;
mod run_bar;
mod select;
mod setback;
mod share;
mod step_details;
mod step_what_if;
mod story;
mod text;
mod timeline;
mod tools;
mod values;
mod witness;
mod workspace;

use std::ops::Deref;
use std::rc::Rc;

use yew::prelude::*;

use crate::state::{Action, State};
pub(crate) use app::App;
pub(crate) use embed::{Embed, EmbedProps};

/// Holds the latest state. Every action makes a new one.
struct Reducer(Rc<State>);

impl Reducible for Reducer {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut next = State::clone(&self.0);
        next.apply(action);
        Rc::new(Self(Rc::new(next)))
    }
}

/// The state as of one action, and the way to send the next.
#[derive(Clone)]
struct Store {
    state: Rc<State>,
    dispatcher: UseReducerDispatcher<Reducer>,
}

impl Store {
    fn send(&self, action: impl Into<Action>) {
        self.dispatcher.dispatch(action.into());
    }

    /// A callback that turns an event into an action.
    fn on<E, A: Into<Action>>(&self, action: impl Fn(E) -> A + 'static) -> Callback<E> {
        let dispatcher = self.dispatcher.clone();
        Callback::from(move |event| dispatcher.dispatch(action(event).into()))
    }

    /// Like [`Self::on`], for a button that its own action removes. The focus would be lost with
    /// the button, so it moves to the timeline.
    fn on_leave<E, A: Into<Action>>(&self, action: impl Fn() -> A + 'static) -> Callback<E> {
        self.on(move |_| {
            timeline::focus_timeline();
            action()
        })
    }

    /// Like [`Self::on`], for a button that removes something. It ignores the second click of a
    /// double click, which would hit the next item.
    fn on_first_click<A: Into<Action>>(
        &self,
        action: impl Fn(MouseEvent) -> A + 'static,
    ) -> Callback<MouseEvent> {
        let send = self.on(action);
        Callback::from(move |click: MouseEvent| {
            if click.detail() <= 1 {
                send.emit(click);
            }
        })
    }
}

impl Deref for Store {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

/// Compares pointers, to avoid comparing whole traces.
impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.state, &other.state)
    }
}

#[hook]
fn use_new_store(start: &dyn Fn() -> State) -> Store {
    let reducer = use_reducer(|| Reducer(Rc::new(start())));
    Store { state: reducer.0.clone(), dispatcher: reducer.dispatcher() }
}

#[hook]
#[expect(clippy::expect_used, reason = "no input can put a component outside App and Embed")]
fn use_store() -> Store {
    use_context().expect("the root provides the store")
}
