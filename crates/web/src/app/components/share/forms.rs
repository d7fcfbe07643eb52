use std::rc::Rc;

use flushline_view::link::{CHAT_LENGTH, LONG_LENGTH};
use flushline_web::sharing::ShareResult;
use wasm_bindgen::prelude::wasm_bindgen;
use yew::prelude::*;

use super::snippets::Snippets;
use crate::components::controls::CopyButton;

const SVG_FILE: &str = "flushline.svg";
const HTML_FILE: &str = "flushline.html";

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    #[wasm_bindgen(js_name = saveFile)]
    fn save_file(name: &str, text: &str);
}

#[derive(Properties)]
pub(super) struct Props {
    pub share_result: Rc<ShareResult>,
    pub site: String,
}

impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.share_result, &other.share_result)
    }
}

/// The link, the reports and the embeds.
#[component]
pub(super) fn Forms(Props { share_result, site }: &Props) -> Html {
    let download = |label: &'static str, name: &'static str, text: fn(&ShareResult) -> &String| {
        let share_result = share_result.clone();
        html! { <button onclick={move |_| save_file(name, text(&share_result))}>{label}</button> }
    };
    let snippets = share_result.copy.iter().filter_map(|copy| {
        let fragment = copy.fragment.as_ref().ok()?;
        Some(Snippets { site, fragment, headline: &copy.headline, rows: copy.rows })
    });
    let fragment =
        share_result.copy.as_ref().map_err(ToString::to_string).and_then(|it| it.fragment.clone());
    html! {
        <div class="forms">
            <section class="call" aria-label="Link">
                <h3>{"Link"}</h3>
                {link(site, &fragment)}
            </section>
            <section class="call" aria-label="Reports">
                <h3>{"For an issue, a review or a runbook"}</h3>
                <div class="choices">
                    <CopyButton label="Copy as Markdown" text={share_result.markdown.clone()} />
                    {download("Download HTML", HTML_FILE, |share_result| &share_result.html)}
                    {download("Download SVG", SVG_FILE, |share_result| &share_result.svg)}
                </div>
                <p class="quiet">
                    {"These show your real run, with its line numbers and hosts. "}
                    {"The HTML file opens offline, and can be stepped through."}
                </p>
            </section>
            for snippets in snippets {
                <section class="call" aria-label="Embeds">
                    <h3>{"For docs"}</h3>
                    <div class="choices">
                        <CopyButton label="Copy the element" text={snippets.element()} />
                        <CopyButton label="Copy the iframe" text={snippets.iframe()} />
                        <CopyButton label="Copy the image" text={snippets.image(SVG_FILE)} />
                    </div>
                    <p class="quiet">
                        {"The iframe is for sites that allow no scripts, and the image for a README: "}
                        {"put the SVG file beside it."}
                    </p>
                </section>
            }
        </div>
    }
}

fn link(site: &str, fragment: &Result<String, String>) -> Html {
    let address = match fragment {
        Ok(fragment) => format!("{site}#{fragment}"),
        Err(why) => {
            return html! { <p class="error">{format!("There is no link: {why}. Send the HTML file.")}</p> };
        }
    };
    let (class, advice) = match address.len() {
        length if length > LONG_LENGTH => {
            ("notice bad", " Few programs carry a link so long: send the HTML file.")
        }
        length if length > CHAT_LENGTH => ("notice lost", " Some chats cut links over 2,000."),
        _ => ("quiet", ""),
    };
    html! {
        <>
            <input aria-label="Address" readonly=true value={address.clone()} />
            <div class="choices">
                <CopyButton label="Copy the link" text={address.clone()} />
                <a href={address.clone()} target="_blank" rel="noopener">{"See it as others will"}</a>
            </div>
            <p {class}>{format!("{} characters.{advice}", address.len())}</p>
        </>
    }
}
