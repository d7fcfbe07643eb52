//! The playground. Components draw the one [`state::State`] and send it [`state::Action`]s.

mod browser;
mod components;
mod gallery;
mod project;
mod state;
mod tree;

fn main() {
    yew::Renderer::<components::App>::new().render();
}
