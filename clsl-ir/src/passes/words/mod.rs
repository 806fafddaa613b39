//! Makes narrow integers of whole words, for WGSL and for a driver that has no 16-bit ones.

pub(super) mod compare_loop;
pub(super) mod one_view;
pub(super) mod widen_integers;

use crate::code::Function;
use crate::program::Program;

/// The function must have no narrow specialization constant left, and its buffers be bound by whole words.
pub fn run(function: &mut Function, program: &Program) {
    let buffers = one_view::Buffers { stores_components: true, ..Default::default() };
    one_view::run(function, program, &buffers);
    widen_integers::run(function);
}
