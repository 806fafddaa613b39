//! Operations on whole vectors and matrices, written out in scalars.

use super::arithmetic::reciprocal;
use crate::lower::Operand;
use crate::machine::{Builder, Num};

primitives! {
    "DOT" "a b" "The sum of the products of their components."
        Fixed, NUMBERS [Alike, Alike] -> [One], PURE, Whole(|l, x| vec![dot(&mut l.b, &x[0].parts, &x[1].parts)]);
    "CROSS" "a b" "The cross product of two 3-vectors."
        Fixed, FLOATS [Wide(3), Wide(3)] -> [Wide(3)], PURE, Whole(|l, x| cross(&mut l.b, &x[0].parts, &x[1].parts));
    "ALL" "bvec" "Whether every component holds."
        Fixed, BOOL [Alike] -> [One], PURE, Whole(|l, x| vec![combine(&mut l.b, &x[0].parts, Builder::and)]);
    "ANY" "bvec" "Whether some component holds."
        Fixed, BOOL [Alike] -> [One], PURE, Whole(|l, x| vec![combine(&mut l.b, &x[0].parts, Builder::or)]);
    "TRANSPOSE" "matrix" "The matrix with its rows as columns."
        Fixed, FLOAT [Matrix] -> [Transposed], PURE, Whole(|_, x| rows(&x[0]).concat());
    "DETERMINANT" "matrix" "The determinant of a square matrix."
        Fixed, FLOAT [Square] -> [One], PURE, Whole(|l, x| vec![determinant(&mut l.b, &rows(&x[0]))]);
    "INVERSE" "matrix" "The inverse of a square matrix; unspecified if it has none."
        Fixed, FLOAT [Square] -> [First], PURE, Whole(|l, x| inverse(&mut l.b, &rows(&x[0])));
    "%MATRIX-PRODUCT" "a b" "The product of two matrices, or of a matrix and a vector on either side."
        Fixed, FLOAT [Product, Product] -> [Product], PURE, Whole(|l, x| product(&mut l.b, &x[0], &x[1]));
}

pub fn combine(
    b: &mut Builder,
    parts: &[Num],
    operation: fn(&mut Builder, Num, Num) -> Num,
) -> Num {
    parts[1..].iter().fold(parts[0], |all, part| operation(b, all, *part))
}

fn dot(b: &mut Builder, x: &[Num], y: &[Num]) -> Num {
    let products: Vec<Num> = x.iter().zip(y).map(|(x, y)| b.multiply(*x, *y)).collect();
    combine(b, &products, Builder::add)
}

fn cross(b: &mut Builder, x: &[Num], y: &[Num]) -> Vec<Num> {
    [(1, 2), (2, 0), (0, 1)]
        .map(|(i, j)| determinant(b, &[vec![x[i], x[j]], vec![y[i], y[j]]]))
        .to_vec()
}

fn rows(matrix: &Operand) -> Vec<Vec<Num>> {
    let height = matrix.shape.rows as usize;
    (0..height).map(|row| matrix.parts[row..].iter().step_by(height).copied().collect()).collect()
}

/// A vector is a row on the left, and a column on the right.
fn product(b: &mut Builder, left: &Operand, right: &Operand) -> Vec<Num> {
    let rows = if left.shape.is_matrix() { rows(left) } else { vec![left.parts.clone()] };
    let mut parts = Vec::new();
    for column in right.parts.chunks(right.shape.rows as usize) {
        parts.extend(rows.iter().map(|row| dot(b, row, column)));
    }
    parts
}

/// The determinant of what is left without one row and one column.
fn minor(b: &mut Builder, rows: &[Vec<Num>], row: usize, column: usize) -> Num {
    let mut rest = rows.to_vec();
    rest.remove(row);
    for row in &mut rest {
        row.remove(column);
    }
    determinant(b, &rest)
}

fn determinant(b: &mut Builder, rows: &[Vec<Num>]) -> Num {
    if rows.len() == 1 {
        return rows[0][0];
    }
    let term = |b: &mut Builder, column: usize| {
        let minor = minor(b, rows, 0, column);
        b.multiply(rows[0][column], minor)
    };
    (1..rows.len()).fold(term(b, 0), |sum, column| {
        let term = term(b, column);
        if column % 2 == 0 { b.add(sum, term) } else { b.subtract(sum, term) }
    })
}

/// Column `i` of the inverse is the cofactors of row `i`, over the determinant.
fn inverse(b: &mut Builder, rows: &[Vec<Num>]) -> Vec<Num> {
    let determinant = determinant(b, rows);
    let scale = reciprocal(b, determinant);
    let scales = [scale, b.negate(scale)];
    let cell = |index: usize| {
        let (row, column) = (index / rows.len(), index % rows.len());
        let minor = minor(b, rows, row, column);
        b.multiply(minor, scales[(row + column) % 2])
    };
    (0..rows.len() * rows.len()).map(cell).collect()
}
