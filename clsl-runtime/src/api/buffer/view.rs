use super::Slice;
use crate::common::{Error, Result};
use crate::plan::resources::RawSlice;
use bytemuck::Pod;
use clsl_ir::hidden::element_alignment;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::{fmt, marker::PhantomData};

/// A borrowed part of a buffer, for reading. It derefs to [`Slice<T>`].
#[derive(Clone)]
pub struct View<'a, T> {
    raw: RawSlice,
    borrow: PhantomData<&'a [T]>,
}

/// A borrowed part of a buffer, for reading and writing. It derefs to [`Slice<T>`].
pub struct ViewMut<'a, T> {
    view: View<'a, T>,
}

impl<T: Pod> Slice<T> {
    /// A view of the elements in `range`, which may start anywhere.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.raw().part(range).map(View::new)
    }

    /// A view of the elements in `range`, for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.slice(range).map(|view| ViewMut { view })
    }

    /// Views of the elements before `index` and of the rest, which one shader may take together.
    pub fn split_at_mut(&mut self, index: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        Ok((ViewMut { view: self.slice(..index)? }, ViewMut { view: self.slice(index..)? }))
    }

    /// A view of the same bytes as elements of `U`.
    ///
    /// The bytes must make whole elements, and start at a multiple of the greatest power of two, up
    /// to 16, that divides the size of `U`.
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U>> {
        self.raw().cast::<U>().map(View::new)
    }

    /// Does as [`cast`](Self::cast) does, for writing.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        self.cast().map(|view| ViewMut { view })
    }
}

impl RawSlice {
    pub(super) fn part(&self, range: impl RangeBounds<usize>) -> Result<RawSlice> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            return Err(Error::Range { start, end, len: self.len });
        }
        let offset = self.offset + start as u64 * self.element_size as u64;
        Ok(RawSlice { offset, len: end - start, ..self.clone() })
    }

    pub(crate) fn cast<U>(&self) -> Result<RawSlice> {
        let refuse = |reason| Err(Error::Cast { to: std::any::type_name::<U>(), reason });
        let (offset, bytes, size) = (self.offset, self.span().bytes, size_of::<U>() as u64);
        if size == 0 || !bytes.is_multiple_of(size) {
            return refuse(format!("its {bytes} bytes are not a multiple of their size, {size}"));
        }
        let alignment = element_alignment(size as u32);
        if bytes != 0 && !offset.is_multiple_of(alignment.into()) {
            return refuse(format!(
                "it starts at byte {offset}, which is not a multiple of their alignment, {alignment}"
            ));
        }
        let Ok(len) = usize::try_from(bytes / size) else {
            return refuse("their count does not fit a `usize`".into());
        };
        Ok(RawSlice { len, element_size: size_of::<U>(), ..self.clone() })
    }
}

impl<T> View<'_, T> {
    pub(crate) fn new(raw: RawSlice) -> Self {
        View { raw, borrow: PhantomData }
    }
}

impl<T> ViewMut<'_, T> {
    pub(crate) fn new(raw: RawSlice) -> Self {
        ViewMut { view: View::new(raw) }
    }
}

impl<T> Deref for View<'_, T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        Slice::new(&self.raw)
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        &self.view
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.view.raw)
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.view.fmt(formatter)
    }
}
