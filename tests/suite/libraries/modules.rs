//! `:use` takes whatever path Rust would.

use crate::support::on_every_device;
use clsl::{Covering, define_library, define_shader};

mod early {
    clsl::define_library! {
        pub(super) ahead (:use super::late::behind)
        (defstruct pair (cells (:array cell 2)))
        (defun total (p) (+ (cell-value (aref (pair-cells p) 0)) (cell-value (aref (pair-cells p) 1))))
    }
}

mod late {
    clsl::define_library! { pub(in crate::libraries) behind (defstruct cell (value :int)) }
}

#[test]
fn a_library_is_found_later_in_the_file_and_under_an_alias() {
    use early::ahead as renamed;
    define_shader! {
        add (:compute :workgroup-size (1) :use (renamed self::early::ahead))
            (&uniform (p pair) (out :int :storage :read-write))
          (setf out (total p))
    }
    on_every_device(|device| {
        let mut out = device.zeros(1)?;
        let p = renamed::Pair { cells: [3, 4].map(late::behind::Cell::new) };
        device.dispatch(Covering(1), Add { p, out: &mut out })?;
        assert_eq!(out.read()?, [7]);
        Ok(())
    });
}

#[test]
fn libraries_inside_a_function_hold_each_others_structs() {
    define_library! { inner (defstruct tag (id :uint)) }
    define_library! { outer (:use inner) (defstruct parcel (label tag)) }
    assert_eq!(outer::Parcel::new(inner::Tag { id: 5 }).label.id, 5);
}

macro_rules! stamp {
    ($module:ident) => {
        pub mod $module {
            clsl::define_library! { pub same (defstruct mark (value :int)) }
            clsl::define_library! { pub user (:use super::$module::same) (defstruct holder (held mark)) }
        }
    };
}
stamp!(first);
stamp!(second);

#[test]
fn one_source_stamped_twice_is_two_libraries() {
    assert_eq!(first::user::Holder::default().held, first::same::Mark::new(0));
    assert_eq!(second::user::Holder::default().held, second::same::Mark::new(0));
}
