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

macro_rules! stamp {
    ($name:ident $($body:tt)*) => { clsl::define_shader! { $name (:compute) () $($body)* } };
}

fn main() {
    stamp! { stamped (+ 1 2) }

    // One warning, though the function is compiled into several kernels.
    clsl::algorithms::define_operator! {
        struct Add for u32;
        (:element :uint)
        (:identity 0)
        (lambda (a b) (+ a b) a)
    }
}
