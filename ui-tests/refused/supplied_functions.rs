use clsl::algorithms::{define_bin_function, define_operator, define_predicate};

define_predicate! { struct Typo for f32; (:element :float) (lambda (x) (> (rsqrt x) 1)) }

define_predicate! { struct NoTest for f32; (:element :float) (lambda (x) (+ x 1)) }

define_predicate! { struct Early for f32; (:element :float) (lambda (x) (return (> x 1))) }

define_predicate! { struct Waits for f32; (:element :float) (lambda (x) (barrier) (> x 1)) }

define_predicate! { struct NoEntry { max_size: f32 } for f32; (:element :float) (lambda (x) (> x max-size)) }

define_predicate! { struct NoField for f32; (:element :float) (&uniform (limit :float)) (lambda (x) (> x limit)) }

define_operator! { struct Divides for u32; (:element :uint) (:identity 1) (lambda (a b) (/ a b)) }

define_operator! { struct Unary for u32; (:element :uint) (:identity 0) (lambda (a) a) }

define_operator! { struct Half for u32; (:element :uint) (:identity 0.5) (lambda (a b) (+ a b)) }

define_operator! { struct Negative for u32; (:element :uint) (:identity -1) (lambda (a b) (+ a b)) }

define_operator! { struct Flags for u32; (:element :bool) (:identity nil) (lambda (a b) (or a b)) }

define_bin_function! { struct Signed for f32; (:element :float) (lambda (x) (floor x)) }

fn main() {}
