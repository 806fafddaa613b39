//! With `strict_ranges`, every index out of range is reported, and no other.

use super::on_checked;
use crate::support::Kernel;
use clsl::AccessKind::{self, AtomicRead, AtomicWrite, Read, Write};
use clsl::{Device, Error, HostOptions, Invocations, OutOfRange, R32ui, Result, Workgroups};
use clsl::{algorithms, define_shader};

/// Runs `test` on the strict host and the strict checked device.
#[track_caller]
fn on_strict(mut test: impl FnMut(&Device) -> Result<()>) {
    let options = [HostOptions::new(), HostOptions::checked()];
    let mut run = |options: HostOptions| test(&Device::host_with(options.strict_ranges(true))?);
    on_checked(|_| options.clone().into_iter().try_for_each(&mut run));
}

#[track_caller]
fn fault_in<T: std::fmt::Debug>(outcome: Result<T>) -> OutOfRange {
    match outcome {
        Err(Error::OutOfRange(fault)) => *fault,
        other => panic!("nothing was out of range: {other:?}"),
    }
}

/// A statement with an index `N`, the variable that it indexes, the length there, and what it does.
const CASES: [(&str, &str, u32, AccessKind); 19] = [
    ("(keep (aref out N))", "OUT", 12, Read),
    ("(setf (aref out N) 1)", "OUT", 12, Write),
    ("(1+ (aref out N))", "OUT", 12, Read),
    ("(atomic-incf (aref out N))", "OUT", 12, AtomicWrite),
    ("(keep (atomic-load (aref out N)))", "OUT", 12, AtomicRead),
    ("(keep (aref tile N))", "TILE", 5, Read),
    ("(compare-and-swap (aref tile N) 0 1)", "TILE", 5, AtomicWrite),
    ("(setf (aref grid N 0) 1)", "GRID", 3, Write),
    ("(setf (aref grid 0 N) 1)", "GRID", 4, Write),
    ("(keep (aref own N))", "OWN", 6, Read),
    ("(progn (setf (aref own N) 1) (keep (aref own 0)))", "OWN", 6, Write),
    ("(keep (aref corner N))", "CORNER", 3, Read),
    ("(progn (setf (aref corner N) 1) (keep (x corner)))", "CORNER", 3, Write),
    ("(keep (aref (* 2 corner) N))", "", 3, Read),
    ("(keep (uint (aref (mat3x2 1 2 3 4 5 6) 0 N)))", "", 2, Read),
    ("(keep (aref +primes+ N))", "", 4, Read),
    ("(keep (aref (record-items record) N))", "RECORD", 2, Read),
    ("(setf (vref out (- N 3) 4) (uvec4 1))", "OUT", 12, Write),
    ("(keep (dot (vref tile (- N 1) 2) (uvec2 1)))", "TILE", 5, Read),
];

/// Runs `statement` in invocation 70 of 128, with `index` for its `N`.
fn kernel(statement: &str, index: &str) -> Kernel {
    Kernel::new(&format!(
        "(defconstant +primes+ #(2 3 5 7))
         (defstruct record (items (:array :uint 2)) (after :uint))
         (defmacro keep (form) `(setf (aref out 0) ,form))
         (define-shader indexing (:compute)
             (&uniform (input (:array :uint) :storage :read)
                       (out (:array :uint) :storage :read-write)
              &shared (tile (:array :uint 5)) (grid (:array :uint (3 4))) (record record))
           (when (= 70 (x (global-invocation-id)))
             (let ((own (make-array 6 :element-type :uint :initial-element (aref input 0)))
                   (corner (uvec3 (aref input 0))))
               (declare (allow :unused-value) (ignore own corner))
               {})))",
        statement.replace('N', index)
    ))
}

#[test]
fn each_kind_of_access_is_reported_at_its_length_and_not_before() {
    for (statement, variable, length, kind) in CASES {
        let from_a_buffer = kernel(statement, "(aref input 0)");
        let literals = [length - 1, length].map(|index| kernel(statement, &index.to_string()));
        on_strict(|device| {
            println!("{statement}");
            for [last, past] in [[&from_a_buffer; 2], literals.each_ref()] {
                last.run(device, 2, &[length - 1], 12)?;
                let fault = fault_in(past.run(device, 2, &[length], 12));
                assert_eq!([fault.element, fault.length], [u64::from(length); 2], "{fault}");
                assert!(variable.is_empty() || fault.variable == variable, "{fault}");
                assert_eq!((fault.access.kind, fault.access.invocation.global), (kind, [70, 0, 0]));
                let form = &fault.access.location.form;
                assert!(form.contains("REF ") && fault.is_guarded, "{fault}");
                println!("  {} {form}", fault.variable);
            }
            Ok(())
        });
        on_checked(|device| from_a_buffer.run(device, 2, &[length], 12).map(drop));
    }
}

#[test]
fn a_declaration_allows_it_in_its_own_scope_alone() {
    let allowed = |form| format!("(let () (declare (allow :out-of-range)) {form})");
    let statements = CASES.map(|(statement, ..)| allowed(statement)).concat();
    let quiet = kernel(&statements, "(aref input 0)");
    let loud = kernel(&(statements + "(keep (aref tile N))"), "(aref input 0)");
    define_shader! {
        peek (:compute :workgroup-size (1)) (&uniform (picture (:image-2d :r32ui) :storage :read-write))
          (declare (allow :out-of-range))
          (image-store picture (uvec2 0 9) (image-load picture (uvec2 9 0)))
    }
    on_strict(|device| {
        quiet.run(device, 2, &[99u32], 12)?;
        assert_eq!(fault_in(loud.run(device, 2, &[99u32], 12)).variable, "TILE");
        device.dispatch(Workgroups(1), Peek { picture: &mut device.image::<R32ui>([1, 1])? })?;
        device.finish()
    });
}

#[test]
fn negative_and_wide_indices_are_given_whole() {
    let negative = kernel("(keep (aref out N))", "(- (int8 (aref input 0)))");
    let wide = kernel("(keep (aref out N))", "(ash (uint64 (aref input 0)) 32)");
    on_strict(|device| {
        assert!(fault_in(negative.run(device, 2, &[3u32], 12)).to_string().contains("(or -3,"));
        assert_eq!(fault_in(wide.run(device, 2, &[1u32], 12)).element, 1 << 32);
        Ok(())
    });
}

#[test]
fn uniforms_and_each_axis_of_an_image() {
    define_shader! {
        paint (:compute :workgroup-size (1))
            (&uniform (picture (:image-2d :r32ui) :storage :read-write)
                      (colors (:array :uint 3))
                      (color :uint) (from :ivec2) (to :ivec2))
          (image-store picture to (+ (aref colors color) (image-load picture from)))
    }
    on_strict(|device| {
        let mut picture = device.image::<R32ui>([4, 2])?;
        let mut run = |color, from, to| {
            let shader = Paint { picture: &mut picture, colors: [1; 3], color, from, to };
            device.dispatch(Workgroups(1), shader).and_then(|()| device.finish())
        };
        run(2, [3, 1], [3, 1])?;
        let mut fault = |color, from, to| {
            let OutOfRange { variable, element, length, access, .. } =
                fault_in(run(color, from, to));
            let head = access.location.form.split(' ').next().unwrap().to_owned();
            format!("{head} {:?} {variable} {element} {length}", access.kind)
        };
        assert_eq!(fault(3, [0, 0], [0, 0]), "(AREF Read COLORS 3 3");
        assert_eq!(fault(0, [4, 0], [0, 0]), "(IMAGE-LOAD Read PICTURE 4 4");
        assert_eq!(fault(0, [0, 0], [0, 2]), "(IMAGE-STORE Write PICTURE 2 2");
        Ok(())
    });
}

#[test]
fn the_dispatch_runs_to_its_end_and_names_the_first_invocation() {
    define_shader! {
        shift (:compute) (&uniform (from (:array :uint) :storage :read)
                                   (to (:array :uint) :storage :read-write))
          (let ((i (x (global-invocation-id))))
            (setf (aref to i) (1+ (aref from i))))
    }
    on_strict(|device| {
        let (from, mut to) = (device.upload(&[1; 3000])?, device.zeros(9000)?);
        device.dispatch(Invocations(9000), Shift { from: &from.slice(1..)?, to: &mut to })?;
        let fault = fault_in(to.read());
        assert_eq!((fault.element, fault.length), (2999, 2999));
        assert_eq!(to.read()?, super::tabulate(9000, |i| if i < 2999 { 2 } else { 1 }));
        Ok(())
    });
}

#[test]
fn the_strict_host_reports_what_safety_0_leaves_unchecked() {
    define_shader! {
        unsafe poke (:compute :workgroup-size (1))
            (&uniform (words (:array :uint) :storage :read-write) (at :uint))
          (declare (optimize (safety 0)))
          (setf (aref words at) 1)
    }
    on_strict(|device| {
        let mut words = device.zeros(4)?;
        device.dispatch(Workgroups(1), Poke { words: &mut words, at: 4 })?;
        let fault = fault_in(words.read());
        assert!((fault.element, fault.length, fault.is_guarded) == (4, 4, false), "{fault}");
        Ok(())
    });
}

#[test]
fn the_algorithms_are_not_reported() {
    use algorithms::*;
    define_predicate! { struct IsOdd for u32; (:element :uint) (lambda (x) (oddp x)) }
    define_bin_function! { struct Itself for u32; (:element :uint) (lambda (x) x) }
    on_checked(|_| {
        for (waits, length) in [(true, 1), (true, 20_003), (false, 20_003)] {
            let options = HostOptions::new().strict_ranges(true).forward_progress(waits);
            let device = Device::host_with(options)?;
            let numbers = super::tabulate(length, |i| i.wrapping_mul(0x9E37_79B9) >> 20);
            let (input, mut output) = (device.upload(&numbers)?, device.upload(&numbers)?);
            sort(&mut output)?;
            sort_pairs(&mut device.upload(&numbers)?, &mut output)?;
            BitonicSort::new(numbers.len()).run(&mut output)?;
            CountingSort::new(Itself).bins(100).run(&input, &mut output)?;
            reduce(&input, Sum)?;
            exclusive_scan(&input, &mut output, Sum)?;
            select(&input, &mut output, IsOdd)?;
            histogram(&input, &mut device.zeros(100)?)?;
            device.finish()?;
        }
        Ok(())
    });
}
