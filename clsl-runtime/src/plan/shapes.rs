//! Checks the shapes of a shader's views against its types, and puts them among its uniforms.

use super::resources::RawSlice;
use crate::common::{Error, Result, check_limit};
use clsl_ir::hidden::BINDING_ALIGNMENT;
use clsl_ir::{AxisLength, Contiguity, Program, ShapedBinding};

/// Where the elements of a shaped view lie in its buffer.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub lengths: &'a [usize],
    /// For each axis, the elements from one place on it to the next.
    pub strides: &'a [usize],
}

impl Layout<'_> {
    /// The elements in an array of these lengths, if a `usize` counts them.
    pub fn count(lengths: &[usize]) -> Option<usize> {
        let start = usize::from(!lengths.contains(&0));
        lengths.iter().try_fold(start, |count, length| count.checked_mul(*length))
    }

    /// Whether some element is not where rows with nothing between them would have it.
    pub fn is_strided(self) -> bool {
        let is_apart = |(axis, (length, stride)): (usize, (&usize, &usize))| {
            *length > 1 && Some(*stride) != Layout::count(&self.lengths[axis + 1..])
        };
        self.lengths.iter().zip(self.strides).enumerate().any(is_apart)
    }

    /// Whether it has some element more than once.
    pub fn repeats(self) -> bool {
        self.lengths.iter().zip(self.strides).any(|(length, stride)| *length > 1 && *stride == 0)
    }

    /// How they lie, if they are those of `raw`. The stride of an axis of length 1 counts for nothing.
    pub fn contiguity(self, raw: &RawSlice) -> Contiguity {
        let mut axes = (0..self.lengths.len()).filter(|axis| self.lengths[*axis] > 1);
        let axis = axes.clone().rfind(|axis| self.strides[*axis] == 1);
        let is_round = |bytes: u64| bytes.is_multiple_of(BINDING_ALIGNMENT.into());
        let is_regular = |other: usize| {
            let count = if Some(other) == axis { self.lengths[other] } else { self.strides[other] };
            is_round(count as u64 * raw.element_size as u64)
        };
        Contiguity {
            axis,
            is_aligned: axis.is_some() && is_round(raw.span().offset) && axes.all(is_regular),
        }
    }
}

/// Whether the length of `axis` is in this word of the uniforms. To compare the names too would slow each dispatch.
fn is_at(axis: &AxisLength, word: u32) -> bool {
    matches!(axis, AxisLength::Given { word: own, .. } if *own == word)
}

/// Refuses `layouts`, one for each of the program's shaped buffers, unless they suit its types and each other.
pub(super) fn check(program: &Program, layouts: &[Layout]) -> Result<()> {
    let name = |shape: &ShapedBinding| &program.bindings[shape.binding as usize - 1].name;
    let shaped = || program.shapes.iter().zip(layouts);
    for (shape, Layout { lengths, .. }) in shaped() {
        let subject = || format!("binding `{}` of shader `{}`", name(shape), program.name);
        if lengths.len() != shape.axes.len() {
            let (subject, axes) = (subject(), shape.axes.len());
            return Err(Error::invalid(format!(
                "{subject} has the shape {lengths:?}, but needs {axes} axes"
            )));
        }
        let most =
            lengths.iter().copied().max().max(Some(Layout::count(lengths).unwrap_or(usize::MAX)));
        check_limit(most.unwrap_or(0) as u64, u32::MAX, "a length is a :uint", || {
            format!("the length of {}", subject())
        })?;
        for (index, (axis, &length)) in shape.axes.iter().zip(*lengths).enumerate() {
            let why = match axis {
                AxisLength::Fixed(needed) if *needed as usize != length => {
                    format!(
                        "{} has the shape {lengths:?}, but its axis {index} must have length {needed}",
                        subject()
                    )
                }
                AxisLength::Fixed(_) => continue,
                AxisLength::Given { name: own, word } => {
                    let first = shaped().find_map(|(other, layout)| {
                        let at = other.axes.iter().position(|it| is_at(it, *word))?;
                        Some((other, layout.lengths, layout.lengths[at]))
                    });
                    let Some((other, its_lengths, known)) = first.filter(|it| it.2 != length)
                    else {
                        continue;
                    };
                    format!(
                        "the views given to shader `{}` disagree on the axis `{own}`: it is {known} in `{}`, \
                         whose shape is {its_lengths:?}, and {length} in `{}`, whose shape is {lengths:?}",
                        program.name,
                        name(other),
                        name(shape)
                    )
                }
            };
            return Err(Error::invalid(why));
        }
    }
    Ok(())
}

/// Writes the lengths and strides into the bytes of the program's plain uniforms.
pub(crate) fn write(program: &Program, layouts: &[Layout], uniforms: &mut [u8]) {
    let words = uniforms.as_chunks_mut().0;
    for (shape, Layout { lengths, strides }) in program.shapes.iter().zip(layouts) {
        let axes = shape.axes.iter().zip(*lengths).zip(*strides);
        for (stride_word, ((axis, length), stride)) in (shape.first_stride_word..).zip(axes) {
            words[stride_word as usize] = (*stride as u32).to_ne_bytes();
            if let AxisLength::Given { word, .. } = axis {
                // Unchecked views may disagree, and the least keeps within all of them.
                let others = program
                    .shapes
                    .iter()
                    .zip(layouts)
                    .flat_map(|(it, own)| it.axes.iter().zip(own.lengths));
                let least = others
                    .filter(|(other, _)| is_at(other, *word))
                    .fold(length, |a, (_, b)| a.min(b));
                words[*word as usize] = (*least as u32).to_ne_bytes();
            }
        }
    }
}
