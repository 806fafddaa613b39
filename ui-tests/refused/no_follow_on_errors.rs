use clsl::{Covering, Device, Invocations, Shader};

clsl::define_library! {
    broken
    (defconstant +size+ (+ 1 missing))
    (defstruct cell (value :flaot) (count :uint))
    (defun bump (c) (incf (cell-count c)))
}

clsl::define_shader! {
    user (:compute :use (broken)) (&uniform (cells (:array cell) :storage :read-write))
      (setf (cell-value (aref cells +size+)) 1)
}

clsl::define_library! {
    further (:use broken)
    (defconstant +twice+ (* 2 +size+))
    (defstruct row (first cell))
}

clsl::define_shader! {
    typo (:compute) (&uniform (numbers (:array :unit) :storage :read-write) (step :uint))
      (incf (aref numbers 0) step)
}

fn main() -> clsl::Result<()> {
    let device = Device::host()?;
    let mut cells = device.upload(&[broken::Cell { value: 1.5f32, count: broken::SIZE }])?;
    let _row = further::Row::new(cells.read()?[further::TWICE as usize]);
    device.dispatch(Covering(1), User { cells: &mut cells })?;
    let mut numbers = device.upload(&[Typo::SPIRV.len() as u32])?;
    device.dispatch(Invocations(1), Typo { numbers: &mut numbers, step: 1 })
}
