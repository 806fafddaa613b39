use super::Slice;
use crate::api::device::Device;
use crate::common::{Error, Result};
use crate::plan::resources::RawSlice;
use crate::plan::shapes::Layout;
use bytemuck::Pod;
use clsl_ir::MAX_AXES;
use std::{fmt, marker::PhantomData, ops::Range};

/// A buffer seen as an array of `N` axes, for reading. [`Slice::shaped`] makes one.
///
/// It is what a shader takes for a parameter such as `(:array :float (rows columns))`. Its methods
/// give other views of the same elements, and move none.
#[derive(Clone)]
pub struct Shaped<'a, T, const N: usize> {
    /// From its first element to its last.
    raw: RawSlice,
    lengths: [usize; N],
    strides: [usize; N],
    borrow: PhantomData<&'a [T]>,
}

/// As [`Shaped`], for writing too. [`Slice::shaped_mut`] makes one.
pub struct ShapedMut<'a, T, const N: usize> {
    /// It is never broadcast, so it has no element at two places.
    view: Shaped<'a, T, N>,
}

impl<T: Pod> Slice<T> {
    /// A view of all the elements as an array of this shape, by rows: the last axis changes fastest.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> Result<Shaped<'_, T, N>> {
        const { assert!(1 <= N && N <= MAX_AXES, "a shaped view has from 1 to 6 axes") };
        let count = Layout::count(&shape);
        if count != Some(self.len()) {
            let count = count.map_or("more than a `usize` counts".into(), |it| it.to_string());
            let len = self.len();
            return Err(Error::invalid(format!(
                "a buffer of {len} elements cannot have the shape {shape:?}, which has {count}"
            )));
        }
        let strides = std::array::from_fn(|axis| Layout::count(&shape[axis + 1..]).unwrap_or(0));
        Ok(Shaped { raw: self.raw().clone(), lengths: shape, strides, borrow: PhantomData })
    }

    /// Does as [`shaped`](Self::shaped) does, for writing.
    pub fn shaped_mut<const N: usize>(&mut self, shape: [usize; N]) -> Result<ShapedMut<'_, T, N>> {
        self.shaped(shape).map(|view| ShapedMut { view })
    }
}

impl<'a, T, const N: usize> Shaped<'a, T, N> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.lengths
    }

    /// For each axis, how many elements of the buffer lie from one place on it to the next.
    pub fn strides(&self) -> [usize; N] {
        self.strides
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.span().device()
    }

    /// The view with its last two axes swapped: a matrix's transpose, or that of each in a batch.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        const { assert!(N >= 2, "a view of one axis has no transpose") };
        self.lengths.swap(N - 2, N - 1);
        self.strides.swap(N - 2, N - 1);
        self
    }

    /// The view whose axis `k` is this one's axis `axes[k]`. Each axis must be named once.
    pub fn permuted(self, axes: [usize; N]) -> Result<Self> {
        if !(0..N).all(|axis| axes.contains(&axis)) {
            return Err(Error::invalid(format!(
                "`permuted` takes each axis from 0 to {} once, and was given {axes:?}",
                N - 1
            )));
        }
        let [lengths, strides] = [self.lengths, self.strides].map(|all| axes.map(|axis| all[axis]));
        Ok(Shaped { lengths, strides, ..self })
    }

    /// The part that lies in these ranges, one for each axis.
    pub fn window(self, ranges: [Range<usize>; N]) -> Result<Self> {
        let fits = |(range, length): (&Range<usize>, usize)| {
            range.start <= range.end && range.end <= length
        };
        if !ranges.iter().zip(self.lengths).all(fits) {
            let shape = self.lengths;
            return Err(Error::invalid(format!(
                "{ranges:?} is not a window within the shape {shape:?}"
            )));
        }
        let offset = |index: fn(&Range<usize>) -> usize| -> usize {
            ranges.iter().zip(self.strides).map(|(range, stride)| index(range) * stride).sum()
        };
        let raw = match ranges.iter().any(Range::is_empty) {
            true => self.raw.part(..0)?,
            false => self.raw.part(offset(|it| it.start)..=offset(|it| it.end - 1))?,
        };
        Ok(Shaped { raw, lengths: ranges.map(|range| range.len()), ..self })
    }

    /// The view repeated to fill `shape`, as NumPy would: along its axes of length 1, and along new
    /// first axes. Its other axes must have the lengths of `shape`'s last.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<Shaped<'a, T, M>> {
        const { assert!(N <= M && M <= MAX_AXES, "a broadcast view has as many axes or more, up to 6") };
        let mut strides = [0; M];
        for (axis, (length, stride)) in (M - N..).zip(self.lengths.into_iter().zip(self.strides)) {
            if length == shape[axis] {
                strides[axis] = stride;
            } else if length != 1 {
                return Err(Error::invalid(format!(
                    "the shape {:?} cannot be broadcast to {shape:?}: an axis of length {length} would \
                     have length {}, and only one of length 1 can be repeated",
                    self.lengths, shape[axis]
                )));
            }
        }
        Ok(Shaped { raw: self.raw, lengths: shape, strides, borrow: PhantomData })
    }

    /// Its elements as a plain slice, if they lie by rows with nothing between them.
    pub fn as_slice(&self) -> Option<&Slice<T>> {
        let is_whole = Layout::count(&self.lengths) == Some(self.raw.len);
        (is_whole && !self.layout().is_strided()).then(|| self.span())
    }

    pub(crate) fn span(&self) -> &Slice<T> {
        Slice::new(&self.raw)
    }

    /// `raw` must span the elements that these lengths and strides reach.
    pub(crate) fn over(raw: RawSlice, [lengths, strides]: [[usize; N]; 2]) -> Self {
        Shaped { raw, lengths, strides, borrow: PhantomData }
    }

    pub(crate) fn layout(&self) -> Layout<'_> {
        Layout { lengths: &self.lengths, strides: &self.strides }
    }
}

impl<T: Pod, const N: usize> Shaped<'_, T, N> {
    /// Does as [`Slice::read`] does, and gives the view's elements by its own rows.
    pub fn read(&self) -> Result<Vec<T>> {
        by_rows(self.span().read()?, self.layout())
    }

    /// Does as [`read`](Self::read) does, but blocks no thread, as [`Slice::read_async`].
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T, N> {
        let (span, lengths, strides) = (self.span().read_async(), self.lengths, self.strides);
        async move { by_rows(span.await?, Layout { lengths: &lengths, strides: &strides }) }
    }
}

/// The elements that `layout` picks out of `span`.
fn by_rows<T: Pod>(span: Vec<T>, layout: Layout) -> Result<Vec<T>> {
    let count = Layout::count(layout.lengths).unwrap_or(usize::MAX);
    if count == span.len() && !layout.is_strided() {
        return Ok(span);
    }
    let mut elements = super::zeroed_vec(count)?;
    for (index, element) in elements.iter_mut().enumerate() {
        let axes = layout.lengths.iter().zip(layout.strides).rev();
        let step = |(rest, at): (usize, usize), (length, stride)| {
            (rest / length, at + rest % length * stride)
        };
        *element = span[axes.fold((index, 0), step).1];
    }
    Ok(elements)
}

impl<'a, T, const N: usize> ShapedMut<'a, T, N> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.view.lengths
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.view.device()
    }

    /// As [`Shaped::transposed`].
    #[must_use]
    pub fn transposed(self) -> Self {
        ShapedMut { view: self.view.transposed() }
    }

    /// As [`Shaped::permuted`].
    pub fn permuted(self, axes: [usize; N]) -> Result<Self> {
        self.view.permuted(axes).map(|view| ShapedMut { view })
    }

    /// As [`Shaped::window`].
    pub fn window(self, ranges: [Range<usize>; N]) -> Result<Self> {
        self.view.window(ranges).map(|view| ShapedMut { view })
    }

    /// The view with new first axes of length 1, up to `M` in all.
    pub fn with_axes<const M: usize>(self) -> ShapedMut<'a, T, M> {
        const { assert!(N <= M && M <= MAX_AXES, "the view must gain axes, and have at most 6") };
        let Shaped { raw, lengths, strides, .. } = self.view;
        let padded = |all: [usize; N]| {
            std::array::from_fn(|axis| (axis + N).checked_sub(M).map_or(1, |at| all[at]))
        };
        ShapedMut {
            view: Shaped {
                raw,
                lengths: padded(lengths),
                strides: padded(strides),
                borrow: PhantomData,
            },
        }
    }

    /// The same view, to be read.
    pub fn as_shaped(&self) -> Shaped<'_, T, N> {
        let Shaped { raw, lengths, strides, .. } = &self.view;
        Shaped { raw: raw.clone(), lengths: *lengths, strides: *strides, borrow: PhantomData }
    }

    /// The same view, for a shorter time, so that this one can be used again.
    pub fn reborrow(&mut self) -> ShapedMut<'_, T, N> {
        ShapedMut { view: self.as_shaped() }
    }

    /// As [`Shaped::as_slice`], for writing.
    pub fn as_slice_mut(&mut self) -> Option<&mut Slice<T>> {
        self.view.as_slice().is_some().then(|| Slice::new_mut(&mut self.view.raw))
    }

    /// `view`, with one element along each axis that is broadcast.
    pub(crate) fn unrepeated(view: Shaped<'a, T, N>) -> Self {
        let length = |axis: usize| {
            if view.strides[axis] == 0 { view.lengths[axis].min(1) } else { view.lengths[axis] }
        };
        ShapedMut { view: Shaped { lengths: std::array::from_fn(length), ..view } }
    }

    pub(crate) fn view(&self) -> &Shaped<'a, T, N> {
        &self.view
    }
}

impl<T, const N: usize> fmt::Debug for Shaped<'_, T, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), &self.device().info().name);
        write!(formatter, "{:?} of {element} on {device}", self.lengths)
    }
}

impl<T, const N: usize> fmt::Debug for ShapedMut<'_, T, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.view.fmt(formatter)
    }
}
