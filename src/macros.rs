//! The macros. Each that compiles shaders gives `$crate` to the procedural macro, so `clsl` may have any name.

/// Compiles a shader while the crate builds, and defines the struct of its bindings.
///
/// It takes Rust attributes, a visibility and an optional `unsafe`, then the shader's name, options,
/// parameters and body. `defconstant`, `defun` and `defmacro` forms may come first, for its own use.
/// The shader `tree-sum` is the struct `TreeSum`, which implements [`Shader`](crate::Shader) and has
/// a field for each `&uniform` and `&constant` entry.
///
/// ```
/// use clsl::{Covering, Device, define_shader};
///
/// define_shader! {
///     pub scale (:compute :workgroup-size (64))
///         (&uniform (numbers (:array :float) :storage :read-write)
///                   (factor :float))
///       "Multiply each of NUMBERS by FACTOR."
///       (let ((i (x (global-invocation-id))))
///         (setf (aref numbers i) (* factor (aref numbers i))))
/// }
///
/// let device = Device::new()?;
/// let mut numbers = device.upload(&[1.0f32, 2.0, 3.0])?;
/// device.dispatch(Covering(numbers.len()), Scale { numbers: &mut numbers, factor: 2.0 })?;
/// assert_eq!(numbers.read()?, [2.0, 4.0, 6.0]);
/// # Ok::<(), clsl::Error>(())
/// ```
///
/// Call it with braces: inside parentheses, rustfmt would turn `a-b` into `a - b`.
#[macro_export]
macro_rules! define_shader {
    ($($source:tt)*) => { $crate::__private::expand! { $crate shader { $($source)* } } };
}

/// Defines a library of shader code, which is also a Rust module.
///
/// It takes Rust attributes, a visibility, an optional `unsafe`, a name and an optional
/// `(:use path ...)`, then `defconstant`, `defstruct`, `defun`, `defmacro` and `define-shader` forms
/// in any order. Shaders and other libraries import it by its Rust path, from any module or crate
/// that can see it. Names that start with `%` are private to it.
///
/// ```
/// clsl::define_library! {
///     pub physics
///     (defconstant +gravity+ -9.8)
///     (defstruct particle (position :vec3) (velocity :vec3))
///     (defun pull (velocity) (+ velocity (vec3 0 +gravity+ 0)))
/// }
///
/// clsl::define_shader! {
///     fall (:compute :use (physics))
///         (&uniform (particles (:array particle) :storage :read-write))
///       (with-slots (velocity) (aref particles (x (global-invocation-id)))
///         (setf velocity (pull velocity)))
/// }
///
/// let device = clsl::Device::new()?;
/// let mut particles = device.upload(&[physics::Particle::default()])?;
/// device.dispatch(clsl::Covering(1), Fall { particles: &mut particles })?;
/// assert_eq!(particles.read()?[0].velocity, [0.0, physics::GRAVITY, 0.0]);
/// # Ok::<(), clsl::Error>(())
/// ```
#[macro_export]
macro_rules! define_library {
    ($($source:tt)*) => { $crate::__private::expand! { $crate library { $($source)* } } };
}

/// Defines a library as [`define_library!`] does, from a file of Lisp.
///
/// `include_library!(pub physics, "shaders/physics.lisp");` reads the file at that path from the
/// crate's `Cargo.toml`. The file may start with `(:use path ...)`, and has Common Lisp's syntax,
/// with backquotes and `;` comments. Editing it rebuilds the crate.
#[macro_export]
macro_rules! include_library {
    ($($source:tt)*) => { $crate::__private::expand! { $crate file { $($source)* } } };
}

/// Names a plain uniform of a shader, by its struct and its field, for [`Graph::set`](crate::Graph::set).
///
/// ```
/// use clsl::{Device, Invocations, define_shader, uniform};
///
/// define_shader! {
///     add (:compute) (&uniform (total :uint :storage :read-write) (amount :uint))
///       (incf total amount)
/// }
///
/// let device = Device::new()?;
/// let mut total = device.zeros(1)?;
/// let mut graph =
///     device.record(|| device.dispatch(Invocations(1), Add { total: &mut total, amount: 1 }))?;
/// graph.set(uniform!(Add, amount), 7)?;
/// graph.replay()?;
/// assert_eq!(total.read()?, [7]);
/// # Ok::<(), clsl::Error>(())
/// ```
///
/// A value must have the field's type:
///
/// ```compile_fail,E0308
/// # clsl::define_shader! {
/// #     add (:compute) (&uniform (total :uint :storage :read-write) (amount :uint))
/// #       (incf total amount)
/// # }
/// # fn change(graph: &mut clsl::Graph) -> clsl::Result<()> {
/// graph.set(clsl::uniform!(Add, amount), 7.0)
/// # }
/// ```
#[macro_export]
macro_rules! uniform {
    ($shader:ty, $field:ident $(,)?) => {
        $crate::__private::uniform::<$shader, _>(
            ::core::stringify!($field),
            ::core::mem::offset_of!($shader, $field),
            |shader| &shader.$field,
        )
    };
}

/// The body of `Shader::__program`. Without hot reload, nothing of where the shader was written is kept.
#[cfg(not(all(feature = "hot-reload", not(target_family = "wasm"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! __embedded {
    ($program:literal, $($written:tt)*) => {{
        static __PROGRAM: $crate::__private::Embedded = $crate::__private::Embedded::new($program);
        &__PROGRAM
    }};
}

/// The body of `Shader::__program`.
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __embedded {
    ($program:literal, $($written:tt)*) => {{
        static __PROGRAM: $crate::__private::Embedded = $crate::__private::Embedded::new($program);
        static __LIVE: $crate::__private::Live =
            $crate::__private::Live::new(&__PROGRAM, $crate::__private::Written { $($written)* });
        __LIVE.get()
    }};
}
