clsl::define_shader! {
    in-a-branch (:compute) (&uniform (values (:array :uint) :storage :read) &shared (sum :uint))
      (let ((id (x (global-invocation-id))))
        (when (< id (length values))
          (atomic-incf sum (aref values id))
          (barrier)))
}

clsl::define_shader! {
    by-the-back-edge (:compute) ()
      (dotimes (i 8)
        (barrier)
        (when (= (uint i) (local-invocation-index)) (return)))
}

clsl::define_shader! {
    after-an-exit (:compute) ()
      (when (zerop (local-invocation-index)) (return-from after-an-exit))
      (barrier)
}

clsl::define_shader! {
    in-a-short-circuit (:compute) (&uniform (out :uint :storage :read-write) &shared (s :uint))
      (when (and (evenp (local-invocation-index)) (plusp (workgroup-uniform-load s)))
        (setf out 1))
}

clsl::define_shader! {
    by-an-assignment (:compute) ()
      (let ((go nil))
        (when (zerop (local-invocation-index)) (setf go t))
        (when go (barrier)))
}

clsl::define_shader! {
    in-a-subgroup (:compute) (&uniform (out :uint :storage :read-write))
      (when (subgroup-elect) (setf out (subgroup-add out)))
}

fn main() {}
