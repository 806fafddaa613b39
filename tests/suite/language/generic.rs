//! One shader for several types.

use crate::support::on_every_device;
use clsl::{
    Covering, Device, Invocations, Result, Shader, bf16, define_library, define_shader, f16,
};
use std::marker::PhantomData;

define_shader! {
    scale (:compute :generic ((element :float :half :int :bfloat16)))
        (&uniform (offset :uint8) (numbers (:array element) :storage :read-write) (factor element)
         &constant (extra element))
      (let ((i (x (global-invocation-id))))
        (setf (aref numbers i) (+ (* factor (aref numbers i)) extra (coerce offset element))))
}

define_library! {
    pub mixed
    (defstruct span (from :uint) (to :uint))
    (deftype index () "A place in a table." :uint)

    (define-shader convert (:compute :generic ((from :uint8 :float) (to :int :float :double)))
        (&uniform (input (:array from) :storage :read) (output (:array (:vec to 2)) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (number (aref input i)))
        (setf (aref output i) (vec (coerce number to) (typecase from (float 1) (otherwise 2))))))

    (define-shader reverse (:compute :workgroup-size (4) :generic ((element span :vec3)))
        (&uniform (items (:array element) :storage :read-write) &shared (stage (:array element 4)))
      (setf (aref stage (local-invocation-index)) (aref items (local-invocation-index)))
      (barrier)
      (setf (aref items (local-invocation-index)) (aref stage (- 3 (local-invocation-index)))))

    (define-shader add-up (:compute :workgroup-size (1) :generic ((sum :uint8 :uint)))
        (&uniform (numbers (:array index) :storage :read-write))
      (setf (aref numbers 0) (uint (+ (coerce (aref numbers 0) sum) (coerce (aref numbers 1) sum)))))

    (defun %twice (x) (* 2 x))
    (defmacro define-map (name (variable) form)
      ~(progn (defstruct tally (count :int))
              (defun helper (,variable) (%twice (tally-count (make-tally :count ,form))))
              (define-shader ,name (:compute) (&uniform (numbers (:array :int) :storage :read-write))
                (let ((i (x (global-invocation-id))))
                  (setf (aref numbers i) (helper (aref numbers i)))))))
}

define_library! { pub made (:use mixed) (define-map squares (n) (* n n)) }

define_shader! {
    borrower (:compute :workgroup-size (1) :use (made)) (&uniform (n :int :storage :read-write))
      (setf n (helper n))
}

fn scaled<T: ScaleElement>(device: &Device, numbers: &[T], factor: T, extra: T) -> Result<Vec<T>> {
    let mut numbers = device.upload(numbers)?;
    device.dispatch(
        Invocations(numbers.len()),
        Scale { offset: 1, numbers: &mut numbers, factor, extra },
    )?;
    numbers.read()
}

#[test]
fn rustc_picks_the_code_from_the_fields() {
    on_every_device(|device| {
        assert_eq!(scaled(device, &[1.5, -2.0], 0.5, 10.0)?, [11.75, 10.0]);
        assert_eq!(scaled(device, &[i32::MAX, -2], 2, 10)?, [9, 7]);
        let (h, b) = (f16::from_f32, bf16::from_f32);
        assert_eq!(scaled(device, &[h(1.5)], h(0.5), h(10.0))?, [h(11.75)]);
        assert_eq!(scaled(device, &[b(1.5)], b(0.5), b(10.0))?, [b(11.75)]);
        Ok(())
    });
    assert!(Scale::<f16>::FEATURES.contains(clsl::Features::FLOAT16));
    assert!(!Scale::<f32>::FEATURES.contains(clsl::Features::FLOAT16));
    assert_ne!(Scale::<f32>::SPIRV, Scale::<i32>::SPIRV);
}

#[test]
fn several_parameters_give_every_pair() {
    on_every_device(|device| {
        let (bytes, floats) = (device.upload(&[200u8])?, device.upload(&[-2.5f32])?);
        let (mut ints, mut doubles) = (device.zeros::<[i32; 2]>(1)?, device.zeros::<[f64; 2]>(1)?);
        device.dispatch(Covering(1), mixed::Convert { input: &floats, output: &mut ints })?;
        assert_eq!(ints.read()?, [[-2, 1]]);
        device.dispatch(Covering(1), mixed::Convert { input: &bytes, output: &mut ints })?;
        assert_eq!(ints.read()?, [[200, 2]]);
        device.dispatch(Covering(1), mixed::Convert { input: &floats, output: &mut doubles })?;
        assert_eq!(doubles.read()?, [[-2.5, 1.0]]);
        Ok(())
    });
}

#[test]
fn a_parameter_may_be_a_struct_or_be_in_no_field() {
    on_every_device(|device| {
        let spans = [0, 1, 2, 3].map(|from| mixed::Span { from, to: 9 - from });
        let mut items = device.upload(&spans)?;
        device.dispatch(Covering(4), mixed::Reverse { items: &mut items })?;
        assert!(items.read()?.iter().eq(spans.iter().rev()));

        let mut numbers = device.upload::<mixed::Index>(&[200, 100])?;
        device.dispatch(
            Covering(1),
            mixed::AddUp { numbers: &mut numbers, sum: PhantomData::<u32> },
        )?;
        assert_eq!(numbers.read()?[0], 300);
        device.dispatch(
            Covering(1),
            mixed::AddUp { numbers: &mut numbers, sum: PhantomData::<u8> },
        )?;
        assert_eq!(numbers.read()?[0], 400 % 256);
        Ok(())
    });
}

#[test]
fn an_imported_macro_defines_what_a_third_library_imports() {
    on_every_device(|device| {
        let mut numbers = device.upload(&[3])?;
        device.dispatch(Covering(1), made::Squares { numbers: &mut numbers })?;
        device.dispatch(Covering(1), Borrower { n: &mut numbers })?;
        assert_eq!(numbers.read()?, [2 * 18 * 18]);
        Ok(())
    });
}
