//! `defmacro`: the small Lisp that runs at compile time.
