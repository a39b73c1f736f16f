//! Every answer of `once` is true of the database, when it is given and later.

use d1q::Written;

use super::Verdict;
use crate::{
    record::{Event, Record},
    workloads::once::{Answer, Deposit},
};

pub fn operations_apply_once(event: &Event, record: &Record) -> Verdict {
    let Event::Landed { before, .. } = event else { return Ok(()) };
    for new in &record.state.deposits[before.deposits.len()..] {
        let earlier = before.deposits.iter().find(|old| old.id == new.id && old.at + record.setup.keep_ms >= new.at);
        require!(earlier.is_none(), "{new:?} repeats {earlier:?}");
    }
    Ok(())
}

pub fn answers_are_true(event: &Event, record: &Record) -> Verdict {
    let Event::Answered(answer @ Answer { id, amount, caller, written, .. }) = event else { return Ok(()) };
    let seen = &record.runs[caller];
    let deposits: Vec<_> = record.state.deposits.iter().filter(|deposit| deposit.id == *id).collect();
    let any = |wanted: &dyn Fn(&Deposit) -> bool| deposits.iter().any(|deposit| wanted(deposit));
    let is_remembered = |it: &Deposit| it.at + record.setup.keep_ms >= record.now;
    let changed_nothing = !any(&|it| it.caller == *caller && is_remembered(it));
    let is_true = match written {
        Written::Applied(receipt) | Written::AlreadyApplied(receipt) => any(&|it| {
            (it.amount, it.caller.to_string(), it.at as i64) == (*amount, receipt.json.clone(), receipt.applied_at)
                && (it.caller == *caller) == matches!(written, Written::Applied(_))
        }),
        Written::Conflict => changed_nothing && any(&|it| it.amount != *amount),
        Written::Rejected(_) => changed_nothing && !any(&|it| it.at < seen.began_at && is_remembered(it)),
        Written::Unknown(_) => !seen.is_untroubled(),
    };
    require!(is_true || seen.trouble.was_restored, "{answer:?} is not true of {deposits:?}");
    Ok(())
}

/// After `Rejected`, no copy lands that this call had sent, or that anyone had sent before it began.
pub fn rejections_are_final() -> impl FnMut(&Event, &Record) -> Verdict {
    let mut rejections = Vec::<Answer>::new();
    let mut restores = 0;
    move |event, record| {
        if std::mem::replace(&mut restores, record.restores) != restores {
            rejections.clear();
        }
        match *event {
            Event::Answered(answer @ Answer { written: Written::Rejected(_), caller, .. })
                if !record.runs[caller].trouble.was_restored =>
            {
                rejections.push(answer.clone());
            }
            Event::Landed { run, call, before } => {
                for new in &record.state.deposits[before.deposits.len()..] {
                    let belied = (rejections.iter())
                        .filter(|it| record.runs[&it.caller].began_at + record.setup.keep_ms >= record.now)
                        .find(|it| it.id == new.id && (it.caller == run || call <= it.calls_before));
                    require!(belied.is_none(), "call {call} made {new:?} after {belied:?}");
                }
            }
            _ => {}
        }
        Ok(())
    }
}
