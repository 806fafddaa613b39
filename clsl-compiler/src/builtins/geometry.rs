//! Operations on whole vectors and matrices, written out in scalars.

use super::Operand;
use super::arithmetic::reciprocal;
use super::conversion::convert;
use super::real::{is_moderate, moderate_exponent, power_of_two, usually, widen_all};
use clsl_ir::Op;
use clsl_ir::Scalar;
use clsl_ir::{Builder, Num};

primitives! {
    "DOT" "a b" "The sum of the products of their components."
        Fixed, NUMBERS [Alike, Alike] -> [One], PURE, Whole(|l, x| of_two(l.b, x, |b, x, y| vec![dot(b, x, y)])), Slopes(&["b", "a"]);
    "CROSS" "a b" "The cross product of two 3-vectors."
        Fixed, FLOATS [Wide(3), Wide(3)] -> [Wide(3)], PURE, Whole(|l, x| of_two(l.b, x, cross)),
        Like("(- (* (swizzle a 1 2 0) (swizzle b 2 0 1)) (* (swizzle a 2 0 1) (swizzle b 1 2 0)))");
    "NORM" "vector" "The vector's Euclidean length."
        Fixed, FLOATS [Alike] -> [One], PURE, Whole(|l, x| by_square(l.b, &x[0].parts, norm)),
        Slopes(&["(%scaled a (/ y))"]);
    "NORMALIZE" "vector" "The vector of norm 1 in the same direction."
        Fixed, FLOATS [Alike] -> [Direction], PURE, Whole(|l, x| by_square(l.b, &x[0].parts, normalize)), Like("(/ a (norm a))");
    "REFLECT" "incident normal" "The direction of `incident` after it bounces off a surface with that unit normal."
        Fixed, FLOATS [Alike, Alike] -> [Alike], PURE, Whole(|l, x| of_two(l.b, x, reflect)),
        Like("(- a (* 2 (dot b a) b))");
    "ALL" "bvec" "Whether every component holds."
        Fixed, BOOL [Alike] -> [One], PURE, Whole(|l, x| vec![combine(l.b, &x[0].parts, Builder::and)]);
    "ANY" "bvec" "Whether some component holds."
        Fixed, BOOL [Alike] -> [One], PURE, Whole(|l, x| vec![combine(l.b, &x[0].parts, Builder::or)]);
    "TRANSPOSE" "matrix" "The matrix with its rows as columns."
        Fixed, FLOAT [Matrix] -> [Transposed], PURE, Whole(|_, x| rows(&x[0]).concat()), LikeTranspose;
    "DETERMINANT" "matrix" "The determinant of a square matrix."
        Fixed, FLOAT [Square] -> [One], PURE, Whole(|l, x| vec![determinant(l.b, &rows(&x[0]))]), LikeDeterminant;
    "INVERSE" "matrix" "The inverse of a square matrix; unspecified if it has none."
        Fixed, FLOAT [Square] -> [First], PURE, Whole(|l, x| inverse(l.b, &rows(&x[0]))), LikeInverse;
    "%MATRIX-PRODUCT" "a b" "The product of two matrices, or of a matrix and a vector on either side."
        Fixed, FLOAT [Product, Product] -> [Product], PURE, Whole(|l, x| product(l.b, &x[0], &x[1])), LikeProduct;
}

pub fn combine(
    b: &mut Builder,
    parts: &[Num],
    operation: fn(&mut Builder, Num, Num) -> Num,
) -> Num {
    parts[1..].iter().fold(parts[0], |all, part| operation(b, all, *part))
}

/// `function` of two vectors. `:half`s are worked as `:float`s, where their products cannot overflow.
fn of_two(
    b: &mut Builder,
    operands: &[Operand],
    function: fn(&mut Builder, &[Num], &[Num]) -> Vec<Num>,
) -> Vec<Num> {
    let [x, y] = [0, 1].map(|index| widen_all(b, &operands[index].parts));
    let results = function(b, &x, &y);
    convert_all(b, &results, operands[0].parts[0].scalar)
}

fn convert_all(b: &mut Builder, parts: &[Num], to: Scalar) -> Vec<Num> {
    parts.iter().map(|part| convert(b, *part, to)).collect()
}

/// A vector, scaled if need be so that the sum of its squares neither overflows nor underflows.
struct Scaled {
    parts: Vec<Num>,
    square: Num,
    /// What undoes the scaling, if there was any.
    factor: Option<Num>,
}

fn by_square(
    b: &mut Builder,
    vector: &[Num],
    function: fn(&mut Builder, Scaled) -> Vec<Num>,
) -> Vec<Num> {
    let parts = widen_all(b, vector);
    let square = dot(b, &parts, &parts);
    // The square of a `:half` is always a moderate `:float`, or 0.
    let is_safe =
        if vector[0].scalar == Scalar::Half { b.truth(true) } else { is_moderate(b, square) };
    let results = usually(b, vector, is_safe, |b, is_safe| {
        if is_safe {
            return function(b, Scaled { parts: parts.clone(), square, factor: None });
        }
        b.precisely(|b| {
            let exponent = moderate_exponent(square.scalar);
            let [down, up] = [-exponent, exponent].map(|end| power_of_two(b, square.scalar, end));
            let is_large = b.with(Builder::greater, square, 1);
            let (scale, factor) = (b.select(is_large, down, up), b.select(is_large, up, down));
            let parts: Vec<Num> = parts.iter().map(|part| b.multiply(*part, scale)).collect();
            let square = dot(b, &parts, &parts);
            function(b, Scaled { parts, square, factor: Some(factor) })
        })
    });
    convert_all(b, &results, vector[0].scalar)
}

fn norm(b: &mut Builder, Scaled { square, factor, .. }: Scaled) -> Vec<Num> {
    let root = b.apply(Op::Sqrt, &[square]);
    vec![factor.map_or(root, |factor| b.multiply(root, factor))]
}

fn normalize(b: &mut Builder, Scaled { parts, square, .. }: Scaled) -> Vec<Num> {
    let scale = b.apply(Op::InverseSqrt, &[square]);
    parts.iter().map(|part| b.multiply(*part, scale)).collect()
}

fn reflect(b: &mut Builder, incident: &[Num], normal: &[Num]) -> Vec<Num> {
    let along = dot(b, normal, incident);
    let twice = b.add(along, along);
    let bounce = |(incident, normal): (&Num, &Num)| {
        let change = b.multiply(twice, *normal);
        b.subtract(*incident, change)
    };
    incident.iter().zip(normal).map(bounce).collect()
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
