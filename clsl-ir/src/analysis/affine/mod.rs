//! Sums of unknown whole numbers, and a search that shows that some facts about them cannot all hold.
//!
//! Nothing here wraps, and every unknown is at least 0. The search errs one way only: whatever it
//! cannot represent or afford, it forgets, and fewer facts are never easier to refute.

mod eliminate;
mod fact;
mod search;
mod sum;
mod system;
#[cfg(test)]
mod tests;

pub use fact::Fact;
pub use search::{Budget, refutes};
pub use sum::{Product, Sum, Unknown, gcd};
