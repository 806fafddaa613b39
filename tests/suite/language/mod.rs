//! What one invocation computes, and how it sees its parameters.

mod ciphers;
mod constants;
mod generic;
mod invocations;
mod layout;
mod locals;
mod references;
mod shapes;
#[cfg(feature = "vulkan")]
mod standalone;
mod table;

macro_rules! case_files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            table::check(include_str!(concat!("cases/", stringify!($name), ".lisp")));
        }
    )*};
}

case_files!(
    control, data, floats, functions, integers, literals, loops, macros, matrices, places, tables,
    types, wide
);
