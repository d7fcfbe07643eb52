use yew::prelude::*;

use super::drafts::Drafts;
use super::gallery::Gallery;
use super::keeping::{SaveStatus, StorageNotices};
use super::links::LinkStrip;
use crate::components::select::{Group, Select};
use crate::components::{glyph, use_store};
use crate::project::Project;
use crate::state::{Workspace, WorkspaceAction};

#[derive(Clone, Copy, PartialEq)]
enum ProjectGroup {
    Examples,
    Drafts,
}

/// The logo, the projects and the button that opens one, with any notices below.
#[component]
pub(crate) fn TopBar() -> Html {
    let store = use_store();
    let shelf = use_state_eq(|| None);
    let show = |wanted: Option<ProjectGroup>| {
        let (shelf, store) = (shelf.setter(), store.clone());
        Callback::from(move |()| {
            if wanted == Some(ProjectGroup::Drafts) {
                store.send(WorkspaceAction::LoadDrafts);
            }
            shelf.set(wanted);
        })
    };
    let drafts = store.workspace.drafts().len();
    html! {
        <>
            <header class="top-bar">
                <h1>{glyph::logo()}<span>{"flushline"}</span></h1>
                <button class="shelf" aria-haspopup="dialog" onclick={show(Some(ProjectGroup::Examples)).reform(|_| ())}>
                    {"Examples"}
                </button>
                <button
                    class="shelf"
                    hidden={drafts + store.workspace.storage.unreadable.len() == 0}
                    aria-haspopup="dialog"
                    aria-label="Drafts"
                    onclick={show(Some(ProjectGroup::Drafts)).reform(|_| ())}
                >
                    {"Drafts"}<span class="tally" data-mark={drafts.to_string()} />
                </button>
                <Select
                    label="Project"
                    value={store.workspace.current.to_string()}
                    groups={groups(&store.workspace)}
                    onchange={store.on(|index: String| WorkspaceAction::ChooseProject(index.parse().unwrap_or(0)))}
                />
                <SaveStatus />
                <p class="privacy">{glyph::lock()}{"Paste or drop your files. Nothing is uploaded."}</p>
                <button class="primary" aria-haspopup="dialog" onclick={store.on(|_| WorkspaceAction::ShowPaste(true))}>
                    {"Paste…"}
                </button>
                <p class="drop-target">
                    <strong>{"Drop a folder, an archive or some files"}</strong>
                    {"They open as a new draft. Nothing is uploaded."}
                </p>
            </header>
            <div class="strips">
                <LinkStrip />
                <StorageNotices />
            </div>
            <Gallery open={*shelf == Some(ProjectGroup::Examples)} onclose={show(None)} />
            <Drafts open={*shelf == Some(ProjectGroup::Drafts)} onclose={show(None)} />
        </>
    }
}

/// The project menu. The fixed form of an example is listed only while it is open.
fn groups(workspace: &Workspace) -> Vec<Group> {
    let heading = |it: &Project| match &it.lesson {
        Some(lesson) if !it.is_draft() => lesson.group,
        _ if it.is_draft() => "Drafts",
        _ => "Links",
    };
    let is_listed = |(place, it): &(usize, &Project)| {
        *place == workspace.current
            || it.is_draft()
            || !it.lesson.as_ref().is_some_and(|lesson| lesson.is_fixed())
    };
    let listed: Vec<_> = workspace.projects.iter().enumerate().filter(is_listed).collect();
    let group = |projects: &[(usize, &Project)]| {
        let options = projects.iter().map(|(place, it)| (place.to_string(), it.name.clone()));
        Group::new(heading(projects[0].1), options)
    };
    listed.chunk_by(|one, next| heading(one.1) == heading(next.1)).map(group).collect()
}
