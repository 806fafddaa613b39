//! The built-ins of matrices, written out in those of scalars and vectors.

use crate::derive::code::{Component, Maker};
use crate::tree::ValueId;
use crate::types::Shape;

pub fn rows(m: &Maker, matrix: ValueId) -> Vec<Vec<Component>> {
    let Shape { columns, rows } = m.shape(matrix);
    (0..rows)
        .map(|row| (0..columns).map(|column| (matrix, column * rows + row)).collect())
        .collect()
}

fn vector(m: &mut Maker, parts: &[Component]) -> ValueId {
    m.gather(parts.into(), Shape::vector(parts.len() as u32))
}

/// A vector is a row on the left, and a column on the right.
pub fn product(m: &mut Maker, left: ValueId, right: ValueId, shape: Shape) -> ValueId {
    let rows = if m.shape(left).is_matrix() { rows(m, left) } else { vec![m.components(left)] };
    let rows = Vec::from_iter(rows.iter().map(|row| vector(m, row)));
    let mut parts = Vec::new();
    for column in m.components(right).chunks(m.shape(right).rows as usize) {
        let column = vector(m, column);
        parts.extend(rows.iter().map(|row| (m.call("DOT", &[*row, column]), 0)));
    }
    m.gather(parts, shape)
}

fn scalars(m: &mut Maker, matrix: ValueId) -> Vec<Vec<ValueId>> {
    rows(m, matrix)
        .into_iter()
        .map(|row| row.into_iter().map(|part| m.component(part)).collect())
        .collect()
}

/// The determinant of what is left without one row and one column, with the sign of that place.
fn cofactor(m: &mut Maker, rows: &[Vec<ValueId>], row: usize, column: usize) -> ValueId {
    let mut rest = rows.to_vec();
    rest.remove(row);
    rest.iter_mut().for_each(|row| _ = row.remove(column));
    let minor = expand(m, &rest);
    if (row + column).is_multiple_of(2) { minor } else { m.call("%NEGATE", &[minor]) }
}

fn expand(m: &mut Maker, rows: &[Vec<ValueId>]) -> ValueId {
    if rows.len() == 1 {
        return rows[0][0];
    }
    let cofactors = Vec::from_iter((0..rows.len()).map(|column| (cofactor(m, rows, 0, column), 0)));
    let first = Vec::from_iter(rows[0].iter().map(|cell| (*cell, 0)));
    let both = [first, cofactors].map(|parts| vector(m, &parts));
    m.call("DOT", &both)
}

pub fn determinant(m: &mut Maker, matrix: ValueId) -> ValueId {
    let rows = scalars(m, matrix);
    expand(m, &rows)
}

pub fn inverse(m: &mut Maker, matrix: ValueId) -> ValueId {
    let rows = scalars(m, matrix);
    let size = rows.len();
    let cofactors =
        (0..size * size).map(|index| (cofactor(m, &rows, index / size, index % size), 0)).collect();
    let (adjugate, determinant) = (m.gather(cofactors, m.shape(matrix)), expand(m, &rows));
    m.call("/", &[adjugate, determinant])
}
