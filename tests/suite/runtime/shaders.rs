//! The shaders that several of these modules use.

use clsl::define_shader;

define_shader! {
    pub add-to-each (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read-write)
                  (amount :uint))
      (incf (aref numbers (x (global-invocation-id))) amount)
}

define_shader! {
    pub follow-neighbour (:compute :workgroup-size (64))
        (&uniform (before (:array :uint) :storage :read)
                  (after (:array :uint) :storage :read-write))
      "Give each element of AFTER the value of its neighbour in BEFORE, plus 1."
      (let ((i (x (global-invocation-id))))
        (setf (aref after i) (1+ (aref before (mod (1+ i) (length before))))))
}

define_shader! {
    pub count-invocations (:compute :workgroup-size (4 2 2))
        (&uniform (total :uint :storage :read-write)
                  (sizes (:array :uvec3 2) :storage :read-write))
      "Count the invocations, and note the workgroups and invocations of the dispatch."
      (when (zerop (atomic-incf total))
        (setf (aref sizes 0) (num-workgroups)
              (aref sizes 1) (invocation-count)))
}
