//! The first examples of shared variables and atomics: two that run, and three that are refused.

use crate::support::{Kernel, on_every_device};
use clsl::{BindingKind, Covering, Shader, Stages, Workgroups, define_library};
use clsl_compiler::ErrorKind;

define_library! {
    shaders

    (define-shader histogram (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read)
                  (bins (:array :uint 16) :storage :read-write)
         &shared (counts (:array :uint 16)))
      "Tally the low four bits of each of NUMBERS in COUNTS, and then add those to BINS."
      (let ((i (x (global-invocation-id))))
        (when (< i (length numbers))
          (atomic-incf (aref counts (ldb (byte 4 0) (aref numbers i)))))
        (barrier)
        (let ((bin (local-invocation-index)))
          (when (< bin 16)
            (atomic-incf (aref bins bin) (aref counts bin))))))

    (define-shader claim (:compute :workgroup-size (64))
        (&uniform (owner (:array :int) :storage :read-write))
      "Give each place of OWNER that holds -1 to whichever invocation asks first."
      (let ((i (int (x (global-invocation-id)))))
        (compare-and-swap (aref owner (mod i 8)) -1 i)))

    (define-shader sum-in-pairs (:compute :workgroup-size (8))
        (&uniform (numbers (:array :uint) :storage :read)
                  (total :uint :storage :read-write)
         &shared (sums (:array :uint 8)))
      (let ((i (x (local-invocation-id))))
        (setf (aref sums i) (aref numbers i))
        (barrier)
        (loop for pairs = 4 then (ash pairs -1)
              while (plusp pairs)
              do (let ((sum (if (< i pairs) (+ (aref sums (* 2 i)) (aref sums (1+ (* 2 i)))) 0)))
                   (barrier)
                   (when (< i pairs)
                     (setf (aref sums i) sum))
                   (barrier)))
        (when (zerop i)
          (setf total (aref sums 0)))))
}

#[test]
fn a_thousand_numbers_fall_into_sixteen_bins() {
    on_every_device(|device| {
        let numbers = device.upload(&Vec::from_iter(0..1000))?;
        let mut bins = device.zeros(16)?;
        device
            .dispatch(Covering(1000), shaders::Histogram { numbers: &numbers, bins: &mut bins })?;
        assert_eq!(bins.read()?, [[63; 8], [62; 8]].concat());
        Ok(())
    });
}

#[test]
fn the_histogram_has_two_bindings_in_set_one() {
    let [first, second] = shaders::Histogram::LAYOUT else { panic!("there are not two sets") };
    assert!(first.is_empty());
    let entries =
        second.iter().map(|entry| (entry.binding, entry.name, entry.kind, entry.visibility));
    let expected = [
        (1, "numbers", BindingKind::ReadOnlyStorageBuffer, Stages::COMPUTE),
        (2, "bins", BindingKind::StorageBuffer, Stages::COMPUTE),
    ];
    assert_eq!(entries.collect::<Vec<_>>(), expected);
}

#[test]
fn each_place_is_claimed_once() {
    on_every_device(|device| {
        let mut owner = device.upload(&[-1, -1, -1, -5, -1, -1, -1, -1])?;
        device.dispatch(Workgroups(4), shaders::Claim { owner: &mut owner })?;
        for (place, owner) in (0..).zip(owner.read()?) {
            assert!(if place == 3 { owner == -5 } else { owner % 8 == place }, "{place}: {owner}");
        }
        Ok(())
    });
}

#[test]
fn a_workgroup_sums_eight_numbers() {
    on_every_device(|device| {
        let (numbers, mut total) = (device.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?, device.zeros(1)?);
        device.dispatch(
            Workgroups(1),
            shaders::SumInPairs { numbers: &numbers, total: &mut total },
        )?;
        assert_eq!(total.read()?, [28]);
        Ok(())
    });
}

#[track_caller]
fn assert_refused(kind: ErrorKind, words: &[&str], name: &str, parameters: &str, body: &str) {
    let source =
        format!("(define-shader {name} (:compute :workgroup-size (64)) ({parameters})\n{body})");
    let refusal = Kernel::try_new(&source).err().expect("the shader is accepted");
    assert_eq!(refusal.kinds, [kind], "{refusal}");
    let message = refusal.text.split_whitespace().collect::<Vec<_>>().join(" ");
    for word in words.iter().chain([&&*name.to_uppercase()]) {
        assert!(message.contains(word), "no `{word}` where {refusal}");
    }
}

#[test]
fn a_barrier_that_some_invocations_miss_is_refused() {
    assert_refused(
        ErrorKind::Uniformity,
        &["(BARRIER)", "(WHEN (< I (LENGTH NUMBERS))", "(GLOBAL-INVOCATION-ID)"],
        "early-exit",
        "&uniform (numbers (:array :uint) :storage :read-write) &shared (total :uint)",
        "(let ((i (x (global-invocation-id))))
           (when (< i (length numbers))
             (atomic-incf total (aref numbers i))
             (barrier)
             (setf (aref numbers i) total)))",
    );
    let body = "(let ((turn 0))
                  (loop (barrier) (incf turn) (when (> turn (local-invocation-index)) (return))))";
    let words = ["(BARRIER)", "(LOCAL-INVOCATION-INDEX)"];
    assert_refused(ErrorKind::Uniformity, &words, "late-exit", "", body);
}

#[test]
fn an_atomic_needs_a_writable_integer_that_invocations_share() {
    let sums = "&uniform (sums (:array :float) :storage :read-write)";
    let words = ["ATOMIC-INCF", "(AREF SUMS 0)", ":FLOAT", ":FLOAT-ATOMICS"];
    assert_refused(
        ErrorKind::Atomic,
        &words,
        "float-atomic",
        sums,
        "(atomic-incf (aref sums 0) 1.0)",
    );

    let sums = "&uniform (sums (:array :uint) :storage :read)";
    let words = ["SUMS", ":READ-WRITE"];
    assert_refused(
        ErrorKind::Access,
        &words,
        "read-only-atomic",
        sums,
        "(atomic-incf (aref sums 0))",
    );

    let body = "(let ((own 0)) (atomic-incf own))";
    assert_refused(ErrorKind::Atomic, &["OWN"], "local-atomic", "", body);
}
