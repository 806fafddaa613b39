//! The tests edit a copy of this file.

clsl::include_library!(pub from_file, "tests/hot_reload/shaders.lisp");

clsl::define_library! {
    pub common
    (defstruct pair (first :int) (second :int))
    (defun offset () 100)
}

clsl::define_shader! {
    pub in-rust (:compute :workgroup-size (4) :use (common))
        (&uniform (out (:array :int) :storage :read-write) (given pair))
      (setf (aref out (x (global-invocation-id))) (+ (offset) (pair-first given) 1))
}

pub mod twin {
    clsl::define_shader! {
        pub in-rust (:compute :workgroup-size (1)) (&uniform (out :int :storage :read-write))
          (setf out 5000)
    }
}

#[cfg(any())]
clsl::define_library! { chosen (defun answer () 41) }
#[cfg(not(any()))]
clsl::define_library! { chosen (defun answer () 42) }

clsl::define_shader! {
    pub under-cfg (:compute :workgroup-size (1) :use (chosen)) (&uniform (out :int :storage :read-write))
      (setf out (+ (answer) 7000))
}
