//! Shared variables, and the places that atomics reach.

use crate::support::{assert_same, on_every_device};
use clsl::{Invocations, Workgroups, define_library};

define_library! {
    shaders

    (defstruct tally (weight :float) (counts (:array :uint 3)) (ends :ivec2))

    (define-shader dirty (:compute :workgroup-size (256))
        (&uniform (seen (:array :uint) :storage :read-write)
         &shared (words (:array :uint 2048)))
      (dotimes (k 8)
        (setf (aref words (+ (* 256 k) (local-invocation-index))) #xDEADBEEF))
      (barrier)
      (setf (aref seen (x (global-invocation-id))) (aref words (* 7 (local-invocation-index)))))

    (define-shader count-invocations (:compute :workgroup-size (256))
        (&uniform (counts (:array :uint) :storage :read-write)
         &shared (counter :uint))
      (atomic-incf counter)
      (barrier)
      (when (zerop (local-invocation-index))
        (setf (aref counts (x (workgroup-id))) counter)))

    (define-shader count-stale (:compute :workgroup-size (4 3 2))
        (&uniform (stale :uint :storage :read-write)
         &shared (flag :bool) (turn :mat3) (grid (:array :uint (7 11))) (tallies (:array tally 5))
                 (partly (:array :uint 48)) (sometimes (:array :uint 24)))
      "Count what is not zero, of variables that are never written, or not wholly."
      (flet ((expect-zero (n)
               (unless (zerop n)
                 (atomic-incf stale))))
        (let ((i (local-invocation-index)))
          (setf (aref partly i) 1)
          (when (oddp i)
            (setf (aref sometimes i) 1))
          (barrier)
          (expect-zero (aref partly (+ 24 i)))
          (expect-zero (aref sometimes (logandc2 i 1)))
          (expect-zero (if flag 1 0))
          (expect-zero (aref turn (mod i 3) 2))
          (dotimes (k 11)
            (expect-zero (aref grid (mod i 7) k)))
          (with-slots (weight counts ends) (aref tallies (mod i 5))
            (expect-zero weight)
            (expect-zero (aref counts (mod i 3)))
            (expect-zero (y ends))))))

    (define-shader take-tickets (:compute :workgroup-size (64))
        (&uniform (tickets (:array :uint) :storage :read-write)
         &shared (next :uint))
      (setf (aref tickets (x (global-invocation-id))) (atomic-incf next)))

    (defun count-into (tallies i)
      (atomic-incf (aref (tally-counts (aref tallies 1)) (mod i 4)))
      (atomic-min (x (tally-ends (aref tallies 0))) (- (int i)))
      (with-slots (ends) (aref tallies (logand i 3))
        (atomic-max (aref ends 1) (int i))))

    (define-shader deep-atomics (:compute :workgroup-size (64))
        (&uniform (direct (:array tally) :storage :read-write)
                  (copied (:array tally 2) :storage :read-write)
         &shared (tallies (:array tally 2)))
      (let ((i (local-invocation-index)))
        (count-into direct i)
        (count-into tallies i)
        (barrier)
        (when (< i 2)
          (setf (aref copied i) (aref tallies i)))))

    (define-shader out-of-range (:compute :workgroup-size (1))
        (&uniform (numbers (:array :uint) :storage :read-write)
                  (olds (:array :uint 8) :storage :read-write)
                  (past :uint)
         &shared (near (:array :uint 2)) (after :uint))
      (setf (aref near 0) 7 (aref near 1) 7 after 7)
      (setf (aref near past) 9)
      (setf olds (make-array 8 :element-type :uint :initial-element 1))
      (setf (aref olds 0) (atomic-incf (aref numbers past))
            (aref olds 1) (atomic-exchange (aref near past) 9)
            (aref olds 2) (compare-and-swap (aref numbers past) 0 9)
            (aref olds 3) (atomic-load (aref numbers past))
            (aref olds 4) (atomic-update (aref numbers past) (lambda (old) (+ old 9)))
            (aref olds 5) (aref near past)
            (aref olds 6) (aref numbers past))
      (atomic-store (aref numbers past) 9)
      (setf (aref olds 7) (- (+ (aref near 0) (aref near 1) after) 21)))

    (define-shader count-the-first-ten (:compute)
        (&uniform (counter :uint :storage :read-write))
      (and (< (x (global-invocation-id)) 10) (plusp (atomic-incf counter))))

    (define-shader store-twice (:compute)
        (&uniform (counter :uint :storage :read-write)
                  (pairs (:array :uvec2) :storage :read-write))
      (let ((i (x (global-invocation-id)))
            (ticket (atomic-incf counter)))
        (setf (x (aref pairs i)) ticket)
        (setf (y (aref pairs i)) ticket)))
}

#[test]
fn shared_variables_start_at_zero_after_another_shader_has_filled_them() {
    on_every_device(|device| {
        let (mut seen, mut counts) = (device.zeros(256 * 32)?, device.zeros(32)?);
        let mut stale = device.zeros(1)?;
        device.dispatch(Workgroups(32), shaders::Dirty { seen: &mut seen })?;
        device.dispatch(Workgroups(32), shaders::CountInvocations { counts: &mut counts })?;
        device.dispatch(Workgroups(32), shaders::Dirty { seen: &mut seen })?;
        device.dispatch(Workgroups(32), shaders::CountStale { stale: &mut stale })?;
        assert_same(&seen.read()?, &[0xDEAD_BEEF; 256 * 32]);
        assert_eq!(counts.read()?, [256; 32]);
        assert_eq!(stale.read()?, [0]);
        Ok(())
    });
}

#[test]
fn zeroing_is_over_before_a_shader_with_no_barrier_starts() {
    on_every_device(|device| {
        let mut tickets = device.zeros(64 * 8)?;
        device.dispatch(Workgroups(8), shaders::TakeTickets { tickets: &mut tickets })?;
        for tickets in tickets.read()?.chunks_mut(64) {
            tickets.sort();
            assert_eq!(tickets, Vec::from_iter(0..64));
        }
        Ok(())
    });
}

#[test]
fn an_atomic_reaches_fields_elements_and_components() {
    on_every_device(|device| {
        let (mut direct, mut copied) = (device.zeros(2)?, device.zeros(2)?);
        let shader = shaders::DeepAtomics { direct: &mut direct, copied: &mut copied };
        device.dispatch(Workgroups(1), shader)?;
        for tallies in [direct.read()?, copied.read()?] {
            let fields: Vec<_> = tallies.iter().map(|t| (t.weight, t.counts, t.ends)).collect();
            assert_eq!(fields, [(0.0, [0; 3], [-63, 60]), (0.0, [16; 3], [0, 61])]);
        }
        Ok(())
    });
}

#[test]
fn an_element_out_of_range_gives_zero_and_is_not_changed() {
    on_every_device(|device| {
        for past in [2, 1 << 30, u32::MAX] {
            let (mut whole, mut olds) = (device.upload(&[7; 4])?, device.zeros(8)?);
            let numbers = &mut whole.slice_mut(..2)?;
            device
                .dispatch(Workgroups(1), shaders::OutOfRange { numbers, olds: &mut olds, past })?;
            assert_eq!(olds.read()?, [0; 8]);
            assert_eq!(whole.read()?, [7; 4]);
        }
        Ok(())
    });
}

#[test]
fn an_atomic_runs_just_as_often_as_it_is_written() {
    on_every_device(|device| {
        let mut counter = device.zeros(1)?;
        device.dispatch(Invocations(64), shaders::CountTheFirstTen { counter: &mut counter })?;
        assert_eq!(counter.read()?, [10]);

        let (mut counter, mut pairs) = (device.zeros(1)?, device.zeros(100)?);
        let shader = shaders::StoreTwice { counter: &mut counter, pairs: &mut pairs };
        device.dispatch(Invocations(100), shader)?;
        let mut pairs = pairs.read()?;
        pairs.sort();
        assert_eq!(counter.read()?, [100]);
        assert_eq!(pairs, Vec::from_iter((0..100).map(|ticket| [ticket; 2])));
        Ok(())
    });
}
