//! Conversions to and from the `ndarray` crate's arrays.

use crate::api::buffer::{Buffer, Shaped};
use crate::api::device::Device;
use crate::common::{Error, Result};
use bytemuck::Pod;
use ndarray::{Array, ArrayRef, Dim, Dimension, IntoDimension};

impl Device {
    /// Makes a buffer of an `ndarray` array's elements, by rows, however the array keeps them.
    pub fn upload_array<T: Pod, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<Buffer<T>> {
        match array.as_slice() {
            Some(elements) => self.upload(elements),
            None => self.upload(&Vec::from_iter(array.iter().copied())),
        }
    }
}

impl<T: Pod, const N: usize> Shaped<'_, T, N>
where
    Dim<[usize; N]>: Dimension,
    [usize; N]: IntoDimension<Dim = Dim<[usize; N]>>,
{
    /// Reads the view as an `ndarray` array of its shape.
    pub fn to_array(&self) -> Result<Array<T, Dim<[usize; N]>>> {
        let shape = self.shape();
        Array::from_shape_vec(shape.into_dimension(), self.read()?).map_err(|why| {
            Error::invalid(format!("`ndarray` has no array of the shape {shape:?}: {why}"))
        })
    }
}
