clsl::define_library! { chicken (:use crate::egg) (defconstant +n+ 1) }
clsl::define_library! { egg (:use crate::chicken) (defconstant +n+ 2) }

fn main() {
    assert_ne!(chicken::N, egg::N);
}
