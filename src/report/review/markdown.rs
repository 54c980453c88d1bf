//! A review as the body of a pull request.

use super::rows::{self, Cell, Piece};
use crate::report::markdown::{Escaped, table};
use crate::review::{Review, TaskReview};

/// GitHub's limit, in characters. Counting bytes is on the safe side of it.
const LONGEST_BODY: usize = 65_536;
const CUT_SHORT: &str =
    "\n\nThis report is cut short to fit a pull request. `goldref review` gives all of it.\n";

impl Review {
    /// The report with as many rows as fit the body of a GitHub pull request.
    pub fn to_markdown(&self) -> String {
        let mut drafts = [200, 100, 50, 20, 10, 3]
            .into_iter()
            .map(|most| self.draft(most));
        drafts
            .find(|draft| draft.len() <= LONGEST_BODY)
            .unwrap_or_else(|| {
                let mut draft = self.draft(0);
                if draft.len() > LONGEST_BODY {
                    draft.truncate(
                        draft.as_bytes()[..LONGEST_BODY - CUT_SHORT.len()]
                            .iter()
                            .rposition(|byte| *byte == b'\n')
                            .unwrap_or(0),
                    );
                    draft.push_str(CUT_SHORT);
                }
                draft
            })
    }

    fn draft(&self, most: usize) -> String {
        let mut blocks = vec![format!("# {}\n", Escaped(&self.title()))];
        if self.tasks.len() + self.others.len() > 1 {
            let row = |task: &TaskReview| {
                [&task.task, &task.standing(), &task.measure()]
                    .map(|text| Escaped(text).to_string())
                    .into()
            };
            blocks.push(table(
                &["Task", "Verdict", "Change"],
                self.tasks.iter().chain(&self.others).map(row),
            ));
        }
        blocks.extend(self.tasks.iter().flat_map(|task| self.blocks(task, most)));
        blocks.join("\n")
    }

    fn blocks(&self, task: &TaskReview, most: usize) -> Vec<String> {
        let list = |lines: &[String]| {
            lines
                .iter()
                .map(|line| format!("- {}\n", prose(line)))
                .collect::<String>()
        };
        let mut blocks = vec![
            format!("## {}: {}\n", Escaped(&task.task), task.standing()),
            format!("{}\n", prose(&task.measure())),
            list(&task.remarks()),
        ];
        blocks.extend(
            task.sections()
                .iter()
                .map(|section| format!("### {}\n\n{}", section.title, list(&section.lines))),
        );
        let groups = rows::groups(task, most);
        for group in groups.iter().filter(|group| !group.rows.is_empty()) {
            let header: Vec<&str> = group.columns.iter().map(String::as_str).collect();
            blocks.push(format!(
                "### {}\n\n{}",
                group.heading(),
                table(
                    &header,
                    group.rows.iter().map(|row| row.iter().map(shown).collect())
                )
            ));
        }
        blocks.extend(rows::is_partial(&groups).then(|| {
            format!(
                "{}\n",
                prose(&format!(
                    "Not every row is shown. `{}` gives them all.",
                    self.command_for_all(task)
                ))
            )
        }));
        let commands: Vec<String> = task
            .commands()
            .iter()
            .map(|command| format!("`{command}`"))
            .collect();
        blocks.extend((!commands.is_empty()).then(|| format!("### Next\n\n{}", list(&commands))));
        blocks.retain(|block| !block.is_empty());
        blocks
    }
}

/// What stands between backticks shows as code. All of it is escaped, so a stray backtick can only move the tags.
fn prose(text: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 {
            format!("<code>{}</code>", Escaped(part))
        } else {
            Escaped(part).to_string()
        }
    };
    text.split('`').enumerate().map(part).collect()
}

fn shown(cell: &Cell) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Same(text) => Escaped(text).to_string(),
        Piece::Old(text) => format!("<del>{}</del>", Escaped(text)),
        Piece::New(text) => format!("<ins>{}</ins>", Escaped(text)),
    };
    let text: String = cell.pieces.iter().map(piece).collect();
    cell.link
        .as_ref()
        .map_or(text.clone(), |address| format!("[{text}]({address})"))
}
