use yew::prelude::*;

use super::drafts::Drafts;
use super::gallery::Gallery;
use super::keeping::{SaveStatus, StorageNotices};
use super::links::LinkStrip;
use super::strips::{LessonStrip, PlaybookStrip};
use super::ways_in::WaysIn;
use crate::components::select::{Group, Select};
use crate::components::{glyph, use_store};
use crate::project::Project;
use crate::state::{Workspace, WorkspaceAction};

#[derive(Clone, Copy, PartialEq)]
enum ProjectGroup {
    Examples,
    Drafts,
}

/// The logo, the projects and the buttons that open one, with the strips below.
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
                <h1>{glyph::logo()}{"flushline"}</h1>
                <button class="shelf" aria-haspopup="dialog" onclick={show(Some(ProjectGroup::Examples)).reform(|_| ())}>
                    {"Examples"}{glyph::chevron()}
                </button>
                <button class="shelf" aria-haspopup="dialog" aria-label="Drafts" onclick={show(Some(ProjectGroup::Drafts)).reform(|_| ())}>
                    {"Drafts"}
                    if drafts > 0 { <span class="tally" data-mark={drafts.to_string()} /> }
                    {glyph::chevron()}
                </button>
                <Select
                    label="Project"
                    value={store.workspace.current.to_string()}
                    groups={groups(&store.workspace)}
                    onchange={store.on(|index: String| WorkspaceAction::ChooseProject(index.parse().unwrap_or(0)))}
                />
                <SaveStatus />
                <WaysIn />
            </header>
            <div class="strips">
                <LinkStrip />
                <StorageNotices />
                <LessonStrip />
                <PlaybookStrip />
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
