//! The suite's own checks can fail.

use crate::support::{assert_same, on_every_device};
use clsl::Error;

#[test]
#[should_panic(expected = "the test's own error")]
fn an_error_fails_the_test() {
    on_every_device(|_| Err(Error::invalid("the test's own error")));
}

#[test]
#[should_panic(expected = "element 1 of 2 is 2, not 3")]
fn a_difference_is_found() {
    assert_same(&[1, 2], &[1, 3]);
}
