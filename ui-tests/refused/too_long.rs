// Each `x` makes the body four times as long.
macro_rules! grow {
    ([x $($more:tt)*] $($body:tt)*) => { grow! { [$($more)*] $($body)* $($body)* $($body)* $($body)* } };
    ([] $($body:tt)*) => { clsl::define_shader! { long (:compute) (&uniform (step :uint)) $($body)* } };
}

grow! { [x x x x x x x x] (+ step step step 1) }

fn main() {
    let _ = Long { step: 1 };
}
