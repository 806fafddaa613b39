//! The macro that compiles a user's function into the kernel of a matrix product.

/// Defines an [`Epilogue`](crate::algorithms::Epilogue) for [`matmul_fused`](crate::algorithms::matmul_fused).
///
/// The function takes a sum of the product, with its row and its column, and gives the element to store.
/// Sums are `:float`s, or `:int`s if the factors are `i8`. It gives a `:float`, or an `:int` for a result
/// of integers, and that is then converted.
///
/// ```
/// use clsl::Slice;
/// use clsl::algorithms::{define_epilogue, matmul_fused};
///
/// define_epilogue! {
///     /// Adds a bias to each column, and keeps what is positive.
///     pub struct Layer<'a> { bias: &'a Slice<f32> } for f32;
///     (:element :float)
///     (&uniform (bias (:array :float) :storage :read))
///     (lambda (sum row column) (max 0 (+ sum (aref bias column))))
/// }
///
/// let device = clsl::Device::new()?;
/// let (x, weights) = (device.upload(&[1.0, 2.0])?, device.upload(&[1.0, -1.0, 1.0, -1.0])?);
/// let (bias, mut y) = (device.upload(&[0.5, 0.5])?, device.zeros(2)?);
/// matmul_fused(x.shaped([1, 2])?, weights.shaped([2, 2])?, y.shaped_mut([1, 2])?, Layer { bias: &bias })?;
/// assert_eq!(y.read()?, [3.5, 0.0]);
/// # Ok::<(), clsl::Error>(())
/// ```
///
/// It is written as [`define_operator!`](crate::define_operator) is, with no identity. For a result of
/// another type than the factors, write as in `for f16 => f32;`, and add `(:result :float)` after `(:element :half)`.
#[macro_export]
macro_rules! define_epilogue {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime>)? $({ $($fields:tt)* })? for $factor:ty;
        $((:use $($library:tt)*))?
        (:element $($element:tt)+)
        $((&uniform $($uniform:tt)*))?
        $((&constant $($constant:tt)*))?
        (lambda $($function:tt)+)
    ) => {
        $crate::define_epilogue! {
            $(#[$attribute])*
            $visibility struct $name $(<$lifetime>)? $({ $($fields)* })? for $factor => $factor;
            $((:use $($library)*))?
            (:element $($element)+)
            (:result $($element)+)
            $((&uniform $($uniform)*))?
            $((&constant $($constant)*))?
            (lambda $($function)+)
        }
    };
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime>)?
        $({ $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $field_type:ty),* $(,)? })?
        for $factor:ty => $product:ty;
        $((:use $($library:tt)*))?
        (:element $($element:tt)+)
        (:result $($result:tt)+)
        $((&uniform $($uniform:tt)*))?
        $((&constant $($constant:tt)*))?
        (lambda $($function:tt)+)
    ) => {
        $crate::__define_function! {
            @struct [Clone, Debug] $(#[$attribute])* $visibility $name [$($lifetime)?]
            $({ $($(#[$field_attribute])* $field_visibility $field: $field_type,)* })?
        }
        const _: () = {
            $crate::define_shader! {
                matmul (:compute :workgroup-size (kernel-invocations)
                        :use ($crate::__private::algorithms::matmul $($($library)*)?)
                        :%stands-for ("epilogue" $name $($($field)*)?))
                    (&uniform (kernel-a (:array $($element)+ (kernel-outers kernel-inners * *)) :storage :read)
                              (kernel-b (:array $($element)+ (kernel-outers kernel-inners * *)) :storage :read)
                              (kernel-c (:array $($result)+ (kernel-outers kernel-inners * *)) :storage :read-write)
                              $($($uniform)*)?
                     &constant (kernel-invocations :uint) (kernel-form :uint) (kernel-height :uint)
                               (kernel-width :uint) (kernel-depth :uint) (kernel-is-turned :bool)
                               $($($constant)*)?)
                  (matmul-kernel kernel-a kernel-b kernel-c
                    (%supplied "an epilogue" 3 (matmul-sum-type $($result)+) (lambda $($function)+))
                    kernel-form kernel-height kernel-width kernel-depth kernel-is-turned)
            }

            impl<$($lifetime)?> $crate::algorithms::Epilogue<$factor, $product> for $name<$($lifetime)?> {
                fn __multiply(
                    self,
                    pass: $crate::__private::algorithms::MatmulPass<'_, $factor, $product>,
                ) -> $crate::Result<()> {
                    pass.c.device().clone().dispatch($crate::Workgroups(pass.workgroups()), Matmul {
                        kernel_a: pass.a,
                        kernel_b: pass.b,
                        kernel_c: pass.c,
                        kernel_invocations: pass.shape.invocations,
                        kernel_form: pass.shape.form,
                        kernel_height: pass.shape.height,
                        kernel_width: pass.shape.width,
                        kernel_depth: pass.shape.depth,
                        kernel_is_turned: pass.is_turned,
                        $($($field: self.$field,)*)?
                    })
                }
            }
        };
    };
    ($($anything_else:tt)*) => {
        ::core::compile_error! {
            "This is written as `struct Name for Factor;` or `struct Name { field: Type } for Factor => Result;`,\n\
             and then in this order: (:use ...) if needed, (:element TYPE), (:result TYPE) if there is a `=>`,\n\
             (&uniform ...) and (&constant ...) if there are fields, and (lambda (sum row column) ...)."
        }
    };
}
