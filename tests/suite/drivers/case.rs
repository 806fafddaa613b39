//! A few lines of Lisp, run by one workgroup, and what plain Rust says that they give.

use super::faulty::{Driver, except_on};
use crate::support::{Kernel, assert_same, on_every_device};
use clsl::{Device, Pod, Result};
use std::fmt::Debug;

const INVOCATIONS: u32 = 32;

/// In the Lisp, `i` is the invocation's index, `a`, `b` and `c` are its operands, and `tile` is a
/// shared array with a word for each invocation. The shader's name is `fault`.
pub struct Case<T> {
    kernel: Kernel,
    operands: Vec<[T; 3]>,
    expected: Vec<T>,
}

/// The `:uint` operands of invocation `i`.
pub fn words(i: u32) -> [u32; 3] {
    [i, 100 + 7 * i, 3 * i + 1]
}

impl Case<u32> {
    /// On [`words`].
    pub fn new(body: &str, right: impl Fn([u32; 3]) -> u32) -> Case<u32> {
        Case::on((0..INVOCATIONS).map(words).collect(), body, right)
    }

    /// With an invocation for each set of operands.
    pub fn on(operands: Vec<[u32; 3]>, body: &str, right: impl Fn([u32; 3]) -> u32) -> Case<u32> {
        Case::of_type("uint", operands, body, right)
    }
}

impl Case<i64> {
    /// On `:int64`s of each sign, some of which fit in a word.
    pub fn wide(body: &str, right: impl Fn([i64; 3]) -> i64) -> Case<i64> {
        let operands = |i: i64| {
            let a = (i - 16) * if i % 3 == 0 { 1 } else { 0x0123_4567_89AB_CDEF };
            let b = if i % 2 == 0 { i.wrapping_mul(-0x61C8_8646_80B5_83EB) } else { 7 * i - 100 };
            [a, b, i * i]
        };
        Case::of_type("int64", (0..INVOCATIONS.into()).map(operands).collect(), body, right)
    }
}

impl<T: Pod + PartialEq + Debug> Case<T> {
    fn of_type(ty: &str, operands: Vec<[T; 3]>, body: &str, right: impl Fn([T; 3]) -> T) -> Self {
        let count = operands.len();
        let kernel = Kernel::new(&format!(
            "(define-shader fault (:compute :workgroup-size ({count}))
                 (&uniform (input (:array :{ty}) :storage :read)
                           (output (:array :{ty}) :storage :read-write)
                  &shared (tile (:array :uint {count})))
               (let* ((i (local-invocation-index))
                      (a (aref input (* 3 i)))
                      (b (aref input (+ 1 (* 3 i))))
                      (c (aref input (+ 2 (* 3 i)))))
                 (setf (aref output i) (progn {body}))))"
        ));
        Case { kernel, expected: operands.iter().copied().map(right).collect(), operands }
    }

    /// Asserts that `device` gives the right values.
    pub fn check(&self, device: &Device) -> Result<()> {
        assert_same(&self.run(device)?, &self.expected);
        Ok(())
    }

    /// For a fault that clsl works round.
    pub fn is_right_everywhere(&self) {
        on_every_device(|device| self.check(device));
    }

    /// For a fault that gives wrong values on `drivers`.
    pub fn is_right_except_on(&self, drivers: &[Driver], fault: &str) {
        let shows = |device: &Device| Ok(self.run(device)? != self.expected);
        except_on(drivers, fault, |device| self.check(device), shows);
    }

    fn run(&self, device: &Device) -> Result<Vec<T>> {
        self.kernel.run(device, 1, self.operands.as_flattened(), self.expected.len())
    }
}
