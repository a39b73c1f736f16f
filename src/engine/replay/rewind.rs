//! How far back a retry goes: to the step that it names or the first that was undone, whichever ended first.

use std::cmp::Reverse;

use crate::{
    model::{
        Failure,
        step::{GivenUp, Rewind, Sort, StepCommit, StepState, StoredStep, UndoState},
    },
    text,
};

/// The commit that takes the job back, if it must go back. It is handed back with it.
pub fn commit(rows: &[StoredStep], from: Option<&str>) -> Result<Option<StepCommit>, Failure> {
    let named = from.map(|from| first_named(rows, from.trim()).ok_or_else(|| no_such_step(from))).transpose()?;
    // A loser's undo matters only if its race is open again.
    let races = rows.iter().filter(|row| row.sort == Sort::Do && row.state == StepState::Reopened && row.attempts == 0);
    let reopened = Vec::from_iter(races.map(|race| race.name.prefix()));
    let is_reopened = |loser: &StoredStep| reopened.iter().any(|race| loser.name.branch.path().starts_with(race));
    let is_undone = |row: &&StoredStep| {
        row.undo == Some(UndoState::Enqueued) || row.undo == Some(UndoState::Lost) && is_reopened(row)
    };
    let undone = rows.iter().filter(is_undone).map(|row| row.seq);
    let Some(first_seq) = undone.chain(named).min().map(|seq| before_races(rows, seq)) else { return Ok(None) };
    let seqs = |is_wanted: fn(&StoredStep) -> bool| {
        rows.iter().filter(|row| row.seq >= first_seq && is_wanted(row)).map(|row| row.seq).collect()
    };
    let given_up = GivenUp {
        calls: seqs(|row| row.sort == Sort::Call && matches!(row.state, StepState::Waiting | StepState::Abandoned)),
        undos: seqs(|row| matches!(row.undo, Some(UndoState::Stored | UndoState::Due))),
    };
    let rewinds = rows.iter().map(|row| row.rewinds).max().unwrap_or(0).saturating_add(1);
    Ok(Some(StepCommit { given_up, rewind: Some(Rewind { first_seq, rewinds }), ..StepCommit::default() }))
}

pub fn no_such_step(name: &str) -> Failure {
    Failure::Fatal(format!("retry_from is {}, and the job has begun no step of that name", text::json(&name)))
}

/// The handler's own steps, races and maps come before steps in their branches, and the exact name before another case.
fn first_named(rows: &[StoredStep], name: &str) -> Option<u32> {
    let quoted = text::json(&name);
    let rank = |row: &StoredStep| {
        let outermost = row.name.branch.path().get(..quoted.len()).filter(|start| start.eq_ignore_ascii_case(&quoted));
        let own = row
            .name
            .name
            .eq_ignore_ascii_case(name)
            .then(|| (*row.name.name != *name, !row.name.branch.path().is_empty()));
        Some((outermost.map(|start| (start != quoted, false)).or(own)?, row.seq))
    };
    rows.iter().filter_map(rank).min().map(|(_, seq)| seq)
}

/// A race that is to be decided again is run whole, since its losers have been given up.
fn before_races(rows: &[StoredStep], mut first_seq: u32) -> u32 {
    let mut by_branch = Vec::from_iter(rows.iter().map(|row| (row.name.branch.path(), row.seq)));
    by_branch.sort_unstable();
    let mut last_first = Vec::from_iter(rows);
    last_first.sort_unstable_by_key(|row| Reverse(row.seq));
    for row in last_first {
        if row.seq < first_seq {
            break;
        }
        let prefix = row.name.prefix();
        let after = by_branch.get(by_branch.partition_point(|(path, _)| *path < prefix.as_str())..).unwrap_or_default();
        first_seq = after
            .iter()
            .take_while(|(path, _)| path.starts_with(&prefix))
            .map(|(_, seq)| *seq)
            .fold(first_seq, u32::min);
    }
    first_seq
}
