//! Gives an id's time and text the statistics that a column would have, from those of the id.

use super::recognise::{IdColumn, OfId, Recogniser};
use super::server::zone::ServerZone;
use super::server::{Node, Relation, StandIn, Summary, Variable};
use crate::decide::calendar::SECOND;
use crate::decide::condition::Subject;
use crate::decide::step::Step;
use crate::id::ObjectId;
use crate::id::seconds::Seconds;
use crate::id::time::{Instant, first_id_of};
use crate::pg::fields::objectid_timestamp;

/// `None` if the table has no column of ids.
pub fn add_stand_in(table: Relation) -> Option<StandIn> {
    let recogniser = Recogniser(table);
    let mut expressions = Vec::new();
    for column in table.columns_of_length(ObjectId::LEN) {
        if let Some(IdColumn { id, extension }) = recogniser.id_column(column) {
            let time = extension.function(
                c"objectid_timestamp",
                &[extension.id_type()],
                objectid_timestamp,
            );
            expressions.extend(time.map(|function| Node::call_of(function, &[id])));
            expressions.push(column.cast_to_text());
        }
    }
    (!expressions.is_empty()).then(|| table.add_stand_in(&expressions))
}

/// `objectid_timestamp(column)`, for a column of ids.
pub fn time_of<'p>(table: Relation<'p>, column: Node<'p>) -> Option<Node<'p>> {
    let column = column.column()?;
    let is_its_time = |time: &Node| argument(*time).is_some_and(|id| id.column() == Some(column));
    table.stand_in()?.expressions().iter().find(is_its_time)
}

/// The first estimate of a table's rows is soon replaced by that of the bounds. Only the costs of
/// a join can depend on it meanwhile, so other queries are spared the work.
pub fn are_needed(table: Relation) -> bool {
    table.has_rows() || table.planner.has_joins() || !table.is_scanned()
}

pub fn summarize<'p>(table: Relation<'p>, expression: Node<'p>) -> Option<Summary> {
    if table.expressions_with_statistics().any(|known| known.equals(expression)) {
        return None;
    }
    let mut column =
        Variable::examine(table.planner, argument(expression).or(expression.printed())?, 0);
    let ids = column.distribution(&[])?;
    let (null_fraction, is_readable) = (ids.null_fraction, column.is_readable());
    let summary = Summary { null_fraction, is_readable, ..Default::default() };
    if expression.printed().is_some() {
        return Some(Summary { distinct: ids.distinct, ..summary });
    }
    let Seconds { distinct, common, histogram } = Seconds::of(&ids);
    let instant = |seconds| Instant::of(&first_id_of(seconds));
    Some(Summary {
        distinct,
        common: common.into_iter().map(|(seconds, share)| (instant(seconds), share)).collect(),
        histogram: histogram.into_iter().map(instant).collect(),
        ..summary
    })
}

/// The share of rows to which a chain of steps gives one and the same result. `None` if there are
/// no steps, or no statistics.
pub fn share_of_one_result<'p>(table: Relation<'p>, of_id: &OfId<'p>) -> Option<f64> {
    let Subject::Time(steps) = &of_id.subject else { return None };
    (!steps.is_empty()).then_some(())?;
    let is_irregular = |name: &Option<Node>| {
        matches!(
            name.and_then(Node::constant_text).and_then(ServerZone::named),
            Some(ServerZone::Irregular)
        )
    };
    let seconds = Step::window(steps, is_irregular) / SECOND;
    share_of_seconds(table, of_id.column, seconds.try_into().ok()?)
}

/// The usual share of rows in a window of that length. `None` if there are no statistics.
pub fn share_of_seconds<'p>(
    table: Relation<'p>,
    column: IdColumn<'p>,
    seconds: u32,
) -> Option<f64> {
    Variable::examine(table.planner, column.id, 0).distribution(&[])?.share_of_window(seconds)
}

fn argument(call: Node) -> Option<Node> {
    call.call()?.1.get(0)
}
