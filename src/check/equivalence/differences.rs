//! The ways in which a candidate's run can differ from the reference's, in words. Each points into the candidate.

use crate::diagnostic::Diagnostic;
use crate::files::visible;
use crate::interp::{self, Argument, Launch, Mismatch, Pair, Place, Race, Run, Settings, Spot};
use crate::ir::{Module, Position};

/// Names a buffer, and gives the offset from which to count in it. The pointer into a sparse buffer may be terabytes from
/// its start, so there it is the pointer's.
fn origin(launch: &Launch, buffer: usize) -> (String, i64) {
    let name = visible(&launch.buffers[buffer].name);
    let pointer = launch.arguments.iter().find_map(|argument| match *argument {
        Argument::Pointer { buffer: own, offset: offset @ 1.. } if own == buffer => Some(offset as i64),
        _ => None,
    });
    match pointer.filter(|_| launch.buffers[buffer].is_sparse()) {
        Some(offset) => (format!("buffer `{name}`, counted from its pointer,"), offset),
        None => (format!("buffer `{name}`"), 0),
    }
}

fn byte_of(launch: &Launch, buffer: Option<usize>, byte: i64) -> String {
    let (name, start) = buffer.map_or(("a local buffer".into(), 0), |buffer| origin(launch, buffer));
    format!("byte {} of {name}", byte - start)
}

/// Runs the candidate once more, to point at the op that wrote the element.
pub fn mismatch(candidate: &Module, launch: &Launch, mismatch: Mismatch, settings: Settings) -> Diagnostic {
    let Mismatch { place, element, elem, expected, found, count } = mismatch;
    let ((name, start), writer) = match place {
        Place::Result(index) => ((format!("result {index}"), 0), None),
        Place::Buffer(buffer) => {
            let watched = Some((buffer, element * elem.bytes() as usize));
            let run = interp::run(candidate, launch, Settings { watched, ..settings });
            (origin(launch, buffer), run.ok().and_then(|run| run.last_writer))
        }
    };
    let element = element as i64 - start / elem.bytes() as i64;
    let (found, expected) = (interp::show(elem, found), interp::show(elem, expected));
    let others = if count > 1 { format!("; {count} of its elements differ") } else { String::new() };
    let message = format!("element {element} of {name} is {found}, but should be {expected}{others}");
    Diagnostic::new(writer.unwrap_or_default(), message)
}

pub fn extra_read(launch: &Launch, expected: &Run, found: &Run) -> Option<Diagnostic> {
    let (buffer, byte) = interp::extra_read(expected, found)?;
    let message = format!("{} is read, which the original does not read", byte_of(launch, Some(buffer), byte as i64));
    Some(Diagnostic::new(Position::default(), message))
}

/// Another program may change memory at any time, so each volatile load counts even if this run saw no change.
pub fn lost_fetch(launch: &Launch, expected: &Run, found: &Run) -> Option<Diagnostic> {
    let of_candidate = |address| found.fetches.get(address).copied().unwrap_or_default();
    let global = expected.fetches.iter().filter(|((buffer, _), _)| *buffer < launch.buffers.len());
    let (address, (wanted, _)) = global.filter(|(address, (wanted, _))| of_candidate(address).0 < *wanted).min()?;
    let ((made, position), byte) = (of_candidate(address), byte_of(launch, Some(address.0), address.1));
    let message = format!("volatile or `cv` loads fetch {byte} {made} time(s), but in the original {wanted} time(s)");
    Some(Diagnostic::new(position, message))
}

fn place(launch: &Launch, spot: Spot) -> String {
    byte_of(launch, spot.buffer, spot.byte).trim_end_matches(',').to_owned()
}

fn unordered(launch: &Launch, spot: Spot, pair: Pair, earlier: Position) -> String {
    let (does, did) = match pair {
        Pair::WriteThenRead => ("reads", "wrote"),
        Pair::ReadThenWrite => ("writes", "read"),
        Pair::WriteThenWrite | Pair::WritesAtOnce => ("writes", "wrote"),
    };
    format!(
        "unordered accesses: this op {does} {}, which the op at line {} {did} from another lane or layout, with no \
         barrier between",
        place(launch, spot),
        earlier.line
    )
}

/// A race of one run by itself.
pub fn first_race(launch: &Launch, run: &Run) -> Option<Diagnostic> {
    let (spot, pair, [earlier, later]) = run.ordering.first_unordered()?;
    Some(Diagnostic::new(later, unordered(launch, spot, pair, earlier)))
}

pub fn race(launch: &Launch, expected: &Run, found: &Run) -> Option<Diagnostic> {
    Some(match found.ordering.new_race(&expected.ordering)? {
        Race::Unordered(spot, pair, [earlier, later]) => {
            let message = format!("{}; the original has no such pair there", unordered(launch, spot, pair, earlier));
            Diagnostic::new(later, message)
        }
        Race::Unpublished(spot, [earlier, later]) => {
            let message = format!(
                "unordered accesses: another program may wait for this write to {}, but no barrier completes the write at \
                 line {} before it, as one does in the original",
                place(launch, spot),
                earlier.line
            );
            Diagnostic::new(later, message)
        }
    })
}
