//! Fourier-Motzkin elimination, with each product taken as an unknown of its own.

use super::Product;
use super::system::{Outcome, System};

/// Past this many rows it gives up, since they can square with each product.
const MOST_ROWS: usize = 120;

/// How the rows bound one product from one side.
#[derive(Clone, Copy, Default)]
struct Side {
    rows: usize,
    is_scaled: bool,
}

impl System<'_> {
    /// Every row that it adds is a sum of positive multiples of two others, and so follows from them.
    pub fn eliminate(mut self) -> Outcome {
        for sum in std::mem::take(&mut self.equations) {
            self.add_row(&sum * -1)?;
            self.add_row(sum)?;
        }
        while let Some(product) = self.cheapest() {
            if self.rows.len() > MOST_ROWS || self.budget.is_spent() {
                break;
            }
            let mut rows = self.bounds_as_rows(product);
            rows.extend(self.rows.extract_if(.., |row| row.coefficient(product) != 0));
            let scales = Vec::from_iter(rows.iter().map(|row| row.coefficient(product)));
            for (lower, &up) in rows.iter().zip(&scales).filter(|(_, scale)| **scale > 0) {
                for (upper, &down) in rows.iter().zip(&scales).filter(|(_, scale)| **scale < 0) {
                    self.add_row(lower.combine(-down, upper, up))?;
                }
            }
        }
        Ok(())
    }

    /// The product to take out next. Where one side has only coefficients of 1, taking it out loses
    /// nothing that is true of whole numbers alone, so those go first.
    fn cheapest(&self) -> Option<Product> {
        let mut sides: Vec<(Product, [Side; 2])> = Vec::new();
        for row in &self.rows {
            self.budget.spend(row.terms.len());
            for &(product, coefficient) in &row.terms {
                let at = sides.iter().position(|entry| entry.0 == product).unwrap_or(sides.len());
                if at == sides.len() {
                    sides.push((product, Default::default()));
                }
                let side = &mut sides[at].1[usize::from(coefficient < 0)];
                side.rows += 1;
                side.is_scaled |= coefficient.abs() > 1;
            }
        }
        let cost = |(_, [lower, upper]): &(Product, [Side; 2])| {
            (lower.is_scaled && upper.is_scaled, lower.rows * upper.rows)
        };
        sides.into_iter().min_by_key(cost).map(|entry| entry.0)
    }
}
