//! The text that puts a shared run into someone else's page.

use flushline_view::style::ROW_HEIGHT;

/// In pixels: the headline, the lanes' heads, the closing row and the two bars.
const HEIGHT_WITHOUT_ROWS: usize = 290;

const MAX_HEIGHT: usize = 720;

pub(super) struct Snippets<'a> {
    pub site: &'a str,
    pub fragment: &'a str,
    pub headline: &'a str,
    pub rows: usize,
}

impl Snippets<'_> {
    /// The custom element. Without scripts, only the link inside it shows.
    pub(super) fn element(&self) -> String {
        let [site, fragment, headline] = [self.site, self.fragment, self.headline].map(escaped);
        format!(
            "<script defer src=\"{site}embed.js\"></script>\n\
             <flushline-trace height=\"{}\" link=\"#{fragment}\">\n  \
             <a href=\"{site}#{fragment}\">{headline}</a>\n\
             </flushline-trace>",
            self.height()
        )
    }

    pub(super) fn iframe(&self) -> String {
        let [site, fragment, headline] = [self.site, self.fragment, self.headline].map(escaped);
        format!(
            "<iframe src=\"{site}embed.html#{fragment}\" title=\"{headline}\" \
             width=\"100%\" height=\"{}\" loading=\"lazy\" frameborder=\"0\"></iframe>",
            self.height()
        )
    }

    /// For a README, beside the SVG file.
    pub(super) fn image(&self, file: &str) -> String {
        let [site, fragment, headline] = [self.site, self.fragment, self.headline].map(escaped);
        format!("<a href=\"{site}#{fragment}\"><img src=\"{file}\" alt=\"{headline}\"></a>")
    }

    fn height(&self) -> usize {
        MAX_HEIGHT.min(HEIGHT_WITHOUT_ROWS + ROW_HEIGHT * self.rows)
    }
}

/// Escapes HTML, and also Markdown and template syntax, because snippets are pasted there too.
fn escaped(text: &str) -> String {
    let escape = |it: char| match it {
        '&' => "&amp;".to_owned(),
        '<' | '>' | '"' | '`' | '*' | '[' | ']' | '{' | '\\' | '\n' => {
            format!("&#{};", u32::from(it))
        }
        _ => it.to_string(),
    };
    text.chars().map(escape).collect()
}
