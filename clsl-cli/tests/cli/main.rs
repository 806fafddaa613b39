//! The command `clsl`, run as a user runs it.

mod build;
mod check;
mod client;
mod format;
mod generic;
mod lsp;
mod manual;
mod neovim;
mod run;
mod same_as_the_macro;
mod support;
