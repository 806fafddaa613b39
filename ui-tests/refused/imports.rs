clsl::define_library! { selfish (:use selfish) (defconstant +n+ 1) }

clsl::define_shader! { commas (:compute :use (left::side, right::side)) () }

clsl::define_shader! { bare (:compute :use left::side) () }

fn main() {
    assert_eq!(selfish::N, 1);
}
