// The one lint level that no macro can lower.
#![forbid(deprecated)]

clsl::define_shader! {
    pub fine (:compute) () (declare (allow :unused-value)) (= 1 2)
}

clsl::define_shader! {
    pub idle (:compute) () (= 1 2)
}

fn main() {}
