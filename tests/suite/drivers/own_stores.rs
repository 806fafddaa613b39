//! An invocation reads back what it stored, whatever stands between the store and the load.

use crate::support::{assert_same, on_every_device};
use clsl::{Workgroups, define_shader};

// Cut down from a generated shader whose second read of OUTPUT gave the old value on an H200.
define_shader! {
    fold-twice (:compute :workgroup-size (64))
        (&uniform (input (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write))
      (let ((own (x (global-invocation-id)))
            (chosen (make-array 2 :element-type :uint))
            (zeros (make-array 4 :element-type :uvec2)))
        (flet ((fold (value)
                 (setf (aref output own) (+ (* 31 (aref output own)) value))))
          (barrier)
          (setf (aref chosen (logand (aref input 1) 1)) (length output))
          (fold (aref input 0))
          (fold (+ (* 17 (aref chosen 0))
                   (* 19 (aref chosen 1))
                   (loop for pair across zeros sum (+ (x pair) (y pair)))))))
}

#[test]
fn a_store_is_seen_past_local_arrays_and_a_loop() {
    on_every_device(|device| {
        let (input, mut output) = (device.upload(&[2, 0])?, device.zeros(128)?);
        device.dispatch(Workgroups(2), FoldTwice { input: &input, output: &mut output })?;
        assert_same(&output.read()?, &[31 * 2 + 17 * 128; 128]);
        Ok(())
    });
}
