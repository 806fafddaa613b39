//! A profile as a table. Each label has a line for its total, and its steps are indented under that.

use super::{Profile, ProfileRow, per_second};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

type Line = [String; 5];

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows: Vec<_> = self.rows.iter().collect();
        let head = [&format!("On {}", self.device), "Calls", "Time", "Share", "Bytes bound"];
        let mut lines = vec![head.map(String::from)];
        add_lines(&mut lines, &rows, 0);
        lines.push(line("In all", 0, &rows));
        let width = |column: usize| lines.iter().map(|it| it[column].chars().count()).max();
        let widths: [usize; 5] = std::array::from_fn(|column| width(column).unwrap_or(0));
        for (number, [name, figures @ ..]) in lines.iter().enumerate() {
            write!(formatter, "{}{name:1$}", if number == 0 { "" } else { "\n" }, widths[0])?;
            for (figure, width) in figures.iter().zip(&widths[1..]) {
                write!(formatter, "  {figure:>width$}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Profile { device, rows, .. } = self;
        formatter.debug_struct("Profile").field("device", device).field("rows", rows).finish()
    }
}

/// Adds the lines of rows whose first `depth` labels are the same.
fn add_lines(lines: &mut Vec<Line>, rows: &[&ProfileRow], depth: usize) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &row in rows {
        let label = row.labels.get(depth);
        groups.entry((label.unwrap_or(&row.name), label.is_some())).or_default().push(row);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(_, rows)| Reverse(time_of(rows)));
    for ((name, is_label), rows) in groups {
        lines.push(line(name, depth, &rows));
        if is_label {
            add_lines(lines, &rows, depth + 1);
        }
    }
}

fn line(name: &str, depth: usize, rows: &[&ProfileRow]) -> Line {
    let printable =
        |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    let bytes = rows.iter().map(|row| row.bytes).fold(0, u64::saturating_add);
    [
        "  ".repeat(depth) + &name.chars().map(printable).collect::<String>(),
        rows.iter().map(|row| row.calls).sum::<u64>().to_string(),
        format!("{:.2?}", time_of(rows)),
        format!("{:.1}%", 100.0 * rows.iter().fold(0.0, |sum, row| sum + row.share)),
        format!("{:.2} GB/s", per_second(bytes, time_of(rows)) / 1e9),
    ]
}

fn time_of(rows: &[&ProfileRow]) -> Duration {
    rows.iter().map(|row| row.time).sum()
}
