//! The macros that compile a user's function into the algorithms' kernels.
//!
//! The kernels' own parameters start with `kernel-`, to leave every plain name to the user. The
//! option `:%stands-for` and the form `%supplied` make the compiler's errors speak of the user's
//! definition, and not of the kernel.

/// Defines an [`Operator`](crate::algorithms::Operator) for reductions and scans.
///
/// The function must be associative and need not commute: its first argument stands for the earlier
/// elements. The identity must leave an element as it is, on either side.
///
/// ```
/// use clsl::algorithms::{define_operator, inclusive_scan_in_place};
///
/// define_operator! {
///     /// Carries the last element that is not zero forward.
///     pub struct Latest for u32;
///     (:element :uint)
///     (:identity 0)
///     (lambda (earlier later) (if (zerop later) earlier later))
/// }
///
/// let mut numbers = clsl::Device::new()?.upload(&[0, 7, 0, 0, 2, 0])?;
/// inclusive_scan_in_place(&mut numbers, Latest)?;
/// assert_eq!(numbers.read()?, [0, 7, 7, 7, 2, 2]);
/// # Ok::<(), clsl::Error>(())
/// ```
///
/// The first line names a struct and the elements' Rust type. The clauses follow in this order:
///
/// | Clause | Gives |
/// | --- | --- |
/// | `(:use path ...)`, optional | libraries, for their structs and functions |
/// | `(:element TYPE)` | the elements' clsl type |
/// | `(&uniform ...)`, `(&constant ...)`, optional | parameters as a shader has them, each also a field of the struct |
/// | `(:identity form)` | the identity |
/// | `(lambda (a b) ...)` | the function |
#[macro_export]
macro_rules! define_operator {
    ($($definition:tt)*) => { $crate::__define_function! { __operator_kernels $($definition)* } };
}

/// Defines a [`Predicate`](crate::algorithms::Predicate) for [`select`](crate::algorithms::select).
///
/// It is written as [`define_operator!`] is, with no identity.
///
/// ```
/// use clsl::algorithms::{define_predicate, select};
///
/// define_predicate! {
///     /// Passes what is greater than `limit`.
///     pub struct Above { limit: f32 } for f32;
///     (:element :float)
///     (&uniform (limit :float))
///     (lambda (x) (> x limit))
/// }
///
/// let device = clsl::Device::new()?;
/// let (input, mut output) = (device.upload(&[3.0, 1.0, 4.0])?, device.zeros(3)?);
/// let kept = select(&input, &mut output, Above { limit: 2.0 })?;
/// assert_eq!(output.slice(..kept)?.read()?, [3.0, 4.0]);
/// # Ok::<(), clsl::Error>(())
/// ```
#[macro_export]
macro_rules! define_predicate {
    ($($definition:tt)*) => { $crate::__define_function! { __predicate_kernels $($definition)* } };
}

/// Defines a [`BinFunction`](crate::algorithms::BinFunction) for a
/// [`CountingSort`](crate::algorithms::CountingSort).
///
/// It is written as [`define_operator!`] is, with no identity. The function gives a `:uint`.
///
/// ```
/// use clsl::algorithms::{CountingSort, define_bin_function};
///
/// define_bin_function! {
///     /// Bins points by their whole distance from `eye`.
///     pub struct ByDistance { eye: [f32; 2] } for [f32; 2];
///     (:element :vec2)
///     (&uniform (eye :vec2))
///     (lambda (point) (uint (distance point eye)))
/// }
///
/// let device = clsl::Device::new()?;
/// let points = device.upload(&[[9.5, 0.0], [1.5, 0.0], [0.0, 4.5]])?;
/// let mut order = device.zeros(3)?;
/// CountingSort::new(ByDistance { eye: [0.0, 0.0] }).bins(16).run(&points, &mut order)?;
/// assert_eq!(order.read()?, [1, 2, 0]);
/// # Ok::<(), clsl::Error>(())
/// ```
#[macro_export]
macro_rules! define_bin_function {
    ($($definition:tt)*) => { $crate::__define_function! { __bin_kernels $($definition)* } };
}

/// Makes the struct, and hands the clauses to the macro `$kernels` in a fixed shape.
#[doc(hidden)]
#[macro_export]
macro_rules! __define_function {
    (
        $kernels:ident
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime>)?
        $({ $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $field_type:ty),* $(,)? })?
        for $rust_type:ty;
        $((:use $($library:tt)*))?
        (:element $($element:tt)+)
        $((&uniform $($uniform:tt)*))?
        $((&constant $($constant:tt)*))?
        $((:identity $($identity:tt)+))?
        (lambda $($function:tt)+)
    ) => {
        $crate::__define_function! {
            @struct [Clone, Copy, Debug] $(#[$attribute])* $visibility $name [$($lifetime)?]
            $({ $($(#[$field_attribute])* $field_visibility $field: $field_type,)* })?
        }
        const _: () = {
            $crate::$kernels! {
                [$($lifetime)?] $name [$($($field)*)?] $rust_type,
                [$($($library)*)?] [$($element)+] [$($($uniform)*)?] [$($($constant)*)?]
                [$($($identity)+)?] (lambda $($function)+)
            }
        };
    };
    (@struct $traits:tt $(#[$attribute:meta])* $visibility:vis $name:ident []) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name;
    };
    (@struct [$($trait:ident),*] $(#[$attribute:meta])* $visibility:vis $name:ident [$($lifetime:lifetime)?] $fields:tt) => {
        $(#[$attribute])*
        #[derive($($trait),*)]
        $visibility struct $name<$($lifetime)?> $fields
    };
    ($($anything_else:tt)*) => {
        ::core::compile_error! {
            "This is written as `struct Name for RustType;` or `struct Name { field: Type } for RustType;`,\n\
             and then in this order: (:use ...) if needed, (:element TYPE), (&uniform ...) and\n\
             (&constant ...) if there are fields, (:identity FORM) for an operator, and (lambda ...)."
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __operator_kernels {
    (
        [$($lifetime:lifetime)?] $name:ident [$($field:ident)*] $rust_type:ty,
        [$($library:tt)*] [$($element:tt)+] [$($uniform:tt)*] [$($constant:tt)*]
        [$($identity:tt)+] $combine:tt
    ) => {
        $crate::define_shader! {
            reduce-tiles (:compute :workgroup-size (kernel-width)
                          :use ($crate::__private::algorithms::operator $($library)*)
                          :%stands-for ("operator" $name $($field)*))
                (&uniform (kernel-input (:array $($element)+) :storage :read)
                          (kernel-totals (:array $($element)+) :storage :read-write)
                          $($uniform)*
                 &constant (kernel-width :uint) (kernel-subgroups :uint) (kernel-rows :uint)
                           $($constant)*
                 &shared (kernel-partials (:array $($element)+ kernel-subgroups)))
              (declare (allow :out-of-range))
              (reduce-kernel $($element)+
                (%supplied "an operator" 2 $($element)+ $combine)
                (funcall (%supplied "the identity" 0 $($element)+ (lambda () $($identity)+)))
                :rows kernel-rows :input kernel-input :totals kernel-totals :partials kernel-partials)
        }

        $crate::define_shader! {
            scan-tiles (:compute :workgroup-size (kernel-width)
                        :use ($crate::__private::algorithms::operator $($library)*)
                        :%stands-for ("operator" $name $($field)*))
                (&uniform (kernel-input (:array $($element)+) :storage :read)
                          (kernel-output (:array $($element)+) :storage :read-write)
                          (kernel-totals (:array $($element)+) :storage :read-write)
                          (kernel-states (:array :uint) :storage :read-write)
                          $($uniform)*
                 &constant (kernel-width :uint) (kernel-subgroups :uint) (kernel-rows :uint)
                           (kernel-is-exclusive :bool) (kernel-is-in-place :bool) (kernel-looks-back :bool)
                           $($constant)*
                 &shared (kernel-partials (:array $($element)+ kernel-subgroups))
                         (kernel-prefix (:array $($element)+ 1))
                         (kernel-ticket (:array :uint 1)))
              (declare (allow :out-of-range))
              (scan-kernel $($element)+
                (%supplied "an operator" 2 $($element)+ $combine)
                (funcall (%supplied "the identity" 0 $($element)+ (lambda () $($identity)+)))
                :rows kernel-rows :is-exclusive kernel-is-exclusive :is-in-place kernel-is-in-place
                :looks-back kernel-looks-back :input kernel-input :output kernel-output
                :totals kernel-totals :states kernel-states
                :partials kernel-partials :prefix kernel-prefix :ticket kernel-ticket)
        }

        $crate::define_shader! {
            reduce-runs (:compute :workgroup-size (kernel-width)
                         :use ($crate::__private::algorithms::runs $($library)*)
                         :%stands-for ("operator" $name $($field)*))
                (&uniform (kernel-input (:array $($element)+) :storage :read)
                          (kernel-ends (:array :uint) :storage :read)
                          (kernel-bounds (:array :uint) :storage :read)
                          (kernel-output (:array $($element)+) :storage :read-write)
                          (kernel-carries (:array $($element)+) :storage :read-write)
                          (kernel-numbers (:array :uint) :storage :read-write)
                          $($uniform)*
                 &constant (kernel-width :uint) (kernel-subgroups :uint) (kernel-rows :uint)
                           (kernel-mode :uint) (kernel-noted :uint)
                           $($constant)*
                 &shared (kernel-partials (:array $($element)+ kernel-subgroups))
                         (kernel-cuts (:array :uint kernel-subgroups))
                         (kernel-notes (:array :uint kernel-noted)))
              (declare (allow :out-of-range))
              (runs-kernel $($element)+
                (%supplied "an operator" 2 $($element)+ $combine)
                (funcall (%supplied "the identity" 0 $($element)+ (lambda () $($identity)+)))
                :rows kernel-rows :mode kernel-mode :input kernel-input :ends kernel-ends
                :bounds kernel-bounds :output kernel-output :carries kernel-carries :numbers kernel-numbers
                :notes kernel-notes :partials kernel-partials :cuts kernel-cuts)
        }

        impl<$($lifetime)?> $crate::algorithms::Operator<$rust_type> for $name<$($lifetime)?> {
            fn __reduce(
                &self,
                pass: $crate::__private::algorithms::ReducePass<'_, $rust_type>,
            ) -> $crate::Result<()> {
                $crate::__private::algorithms::dispatch_tiles(pass.input.device(), [pass.totals.len(), 1], ReduceTiles {
                    kernel_input: pass.input,
                    kernel_totals: pass.totals,
                    kernel_width: pass.tiling.width,
                    kernel_subgroups: pass.tiling.subgroups,
                    kernel_rows: pass.tiling.rows,
                    $($field: self.$field,)*
                })
            }

            fn __scan(
                &self,
                pass: $crate::__private::algorithms::ScanPass<'_, $rust_type>,
            ) -> $crate::Result<()> {
                $crate::__private::algorithms::dispatch_tiles(pass.input.device(), [pass.shape.tiles, 1], ScanTiles {
                    kernel_input: pass.input,
                    kernel_output: pass.output,
                    kernel_totals: pass.totals,
                    kernel_states: pass.states,
                    kernel_width: pass.shape.tiling.width,
                    kernel_subgroups: pass.shape.tiling.subgroups,
                    kernel_rows: pass.shape.tiling.rows,
                    kernel_is_exclusive: pass.shape.is_exclusive,
                    kernel_is_in_place: pass.shape.is_in_place,
                    kernel_looks_back: pass.shape.looks_back,
                    $($field: self.$field,)*
                })
            }

            fn __runs(
                &self,
                pass: $crate::__private::algorithms::RunsPass<'_, $rust_type>,
            ) -> $crate::Result<()> {
                $crate::__private::algorithms::dispatch_tiles(pass.input.device(), [pass.shape.tiles, 1], ReduceRuns {
                    kernel_input: pass.input,
                    kernel_ends: pass.ends,
                    kernel_bounds: pass.bounds,
                    kernel_output: pass.output,
                    kernel_carries: pass.carries,
                    kernel_numbers: pass.numbers,
                    kernel_width: pass.shape.tiling.width,
                    kernel_subgroups: pass.shape.tiling.subgroups,
                    kernel_rows: pass.shape.tiling.rows,
                    kernel_mode: pass.shape.mode,
                    kernel_noted: pass.shape.noted,
                    $($field: self.$field,)*
                })
            }
        }
    };
    ($($anything_else:tt)*) => {
        ::core::compile_error! { "An operator needs (:identity FORM) before its (lambda ...)." }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __predicate_kernels {
    (
        [$($lifetime:lifetime)?] $name:ident [$($field:ident)*] $rust_type:ty,
        [$($library:tt)*] [$($element:tt)+] [$($uniform:tt)*] [$($constant:tt)*] [] $keep:tt
    ) => {
        $crate::define_shader! {
            select-tiles (:compute :workgroup-size (kernel-width)
                          :use ($crate::__private::algorithms::select $($library)*)
                          :%stands-for ("predicate" $name $($field)*))
                (&uniform (kernel-input (:array $($element)+) :storage :read)
                          (kernel-output (:array $($element)+) :storage :read-write)
                          (kernel-count (:array :uint) :storage :read-write)
                          (kernel-states (:array :uint) :storage :read-write)
                          $($uniform)*
                 &constant (kernel-width :uint) (kernel-subgroups :uint) (kernel-rows :uint)
                           (kernel-only-counts :bool) (kernel-looks-back :bool)
                           $($constant)*
                 &shared (kernel-partials (:array :uint kernel-subgroups))
                         (kernel-prefix (:array :uint 1))
                         (kernel-ticket (:array :uint 1)))
              (declare (allow :out-of-range))
              (select-kernel $($element)+ (%supplied "a predicate" 1 :bool $keep)
                :rows kernel-rows :only-counts kernel-only-counts :looks-back kernel-looks-back
                :input kernel-input :output kernel-output :count kernel-count :states kernel-states
                :partials kernel-partials :prefix kernel-prefix :ticket kernel-ticket)
        }

        impl<$($lifetime)?> $crate::algorithms::Predicate<$rust_type> for $name<$($lifetime)?> {
            fn __select(
                &self,
                pass: $crate::__private::algorithms::SelectPass<'_, $rust_type>,
            ) -> $crate::Result<()> {
                $crate::__private::algorithms::dispatch_tiles(pass.input.device(), [pass.tiles, 1], SelectTiles {
                    kernel_input: pass.input,
                    kernel_output: pass.output,
                    kernel_count: pass.count,
                    kernel_states: pass.states,
                    kernel_width: pass.tiling.width,
                    kernel_subgroups: pass.tiling.subgroups,
                    kernel_rows: pass.tiling.rows,
                    kernel_only_counts: pass.only_counts,
                    kernel_looks_back: pass.looks_back,
                    $($field: self.$field,)*
                })
            }
        }
    };
    ($($anything_else:tt)*) => { ::core::compile_error! { "A predicate has no (:identity ...)." } };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __bin_kernels {
    (
        [$($lifetime:lifetime)?] $name:ident [$($field:ident)*] $rust_type:ty,
        [$($library:tt)*] [$($element:tt)+] [$($uniform:tt)*] [$($constant:tt)*] [] $bin:tt
    ) => {
        $crate::define_shader! {
            bin-items (:compute :workgroup-size (128) :use ($($library)*)
                       :%stands-for ("bin function" $name $($field)*))
                (&uniform (kernel-items (:array $($element)+) :storage :read)
                          (kernel-bins (:array :uint) :storage :read-write)
                          (kernel-order (:array :uint) :storage :read-write)
                          (kernel-last-bin :uint)
                          $($uniform)*
                 &constant $($constant)*)
              (let ((kernel-index (x (global-invocation-id))))
                (when (< kernel-index (length kernel-items))
                  (setf (aref kernel-order kernel-index) kernel-index
                        (aref kernel-bins kernel-index)
                        (min kernel-last-bin (funcall (%supplied "a bin function" 1 :uint $bin)
                                                      (aref kernel-items kernel-index))))))
        }

        impl<$($lifetime)?> $crate::algorithms::BinFunction<$rust_type> for $name<$($lifetime)?> {
            fn __bin(
                &self,
                pass: $crate::__private::algorithms::BinPass<'_, $rust_type>,
            ) -> $crate::Result<()> {
                pass.items.device().dispatch($crate::Covering(pass.items.len()), BinItems {
                    kernel_items: pass.items,
                    kernel_bins: pass.bins,
                    kernel_order: pass.order,
                    kernel_last_bin: pass.last_bin,
                    $($field: self.$field,)*
                })
            }
        }
    };
    ($($anything_else:tt)*) => { ::core::compile_error! { "A bin function has no (:identity ...)." } };
}
