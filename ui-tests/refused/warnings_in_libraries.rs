clsl::include_library!(pub careless, "files/careless.lisp");

// The library is warned of once, and its user not at all.
clsl::define_library! {
    pub idle
    (defun touch (x) (= x 1) (barrier))
}

clsl::define_shader! {
    pub user (:compute :use (idle) :deny (:unused-value)) () (touch 1) (touch 2.0)
}

clsl::define_library! {
    pub misspelt
    (:deny :underflw)
    (:use idle)
    (defun f (x) (declare (allow :unused)) (touch x))
}

fn main() {}
