//! Numbers with a shape, as they come from the command line or a file, and as they go to a shader.

use crate::layout::Layout;
use crate::number::Number;
use crate::shaders::is_same;
use anyhow::{Context, Result, bail, ensure};
use clsl_ir::Scalar;

/// What is given for a parameter, whose type it need not have.
pub struct Given {
    /// Of the numbers, or of the records if it has `fields`. The outermost axis is first.
    pub shape: Vec<usize>,
    /// How many numbers it has.
    pub count: usize,
    /// The number at an index, counted by rows.
    pub number: Box<dyn Fn(usize) -> Number>,
    /// The type of all its numbers, if a file says so.
    pub scalar: Option<Scalar>,
    /// The name of each field of a record, and how many numbers that holds.
    pub fields: Option<Vec<(String, usize)>>,
}

/// Elements in the bytes that a shader takes.
#[derive(Clone)]
pub struct Table {
    pub element: Layout,
    /// Of the elements, the outermost axis first.
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// Like `3 x 4`.
pub fn shape_text(shape: &[usize]) -> String {
    if shape.is_empty() {
        "1".into()
    } else {
        Vec::from_iter(shape.iter().map(usize::to_string)).join(" x ")
    }
}

pub fn product(shape: &[usize]) -> Result<usize> {
    let product = shape.iter().try_fold(1usize, |product, length| product.checked_mul(*length));
    product.with_context(|| format!("a shape of {} is too large", shape_text(shape)))
}

/// The bits of the little-endian scalar that `bytes` are.
pub fn bits_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

impl Given {
    /// Reads `2.5`, `1,2,3` or `[[1, 2], [3, 4]]`.
    pub fn parse(text: &str) -> Result<Given> {
        let (mut numbers, mut shape) = (Vec::new(), Vec::<Option<usize>>::new());
        let text = text.trim();
        ensure!(!text.is_empty(), "its value is empty. For no elements, write []");
        let is_bare_list = !text.starts_with('[') && text.contains([',', ' ']);
        let text = if is_bare_list { format!("[{text}]") } else { text.into() };
        ensure!(!text.replace(' ', "").contains(",,"), "a number is missing between two commas");
        let spaced = text.replace('[', " [ ").replace(']', " ] ").replace(',', " ");
        // How many elements each open list has so far. The first is the whole text.
        let (mut counts, mut depth_of_numbers) = (vec![0], None);
        for word in spaced.split_whitespace() {
            let depth = counts.len() - 1;
            if word == "]" {
                ensure!(depth > 0, "a `]` closes nothing");
                let count = counts.pop();
                shape.resize(shape.len().max(depth), None);
                ensure!(
                    shape[depth - 1].is_none_or(|_| shape[depth - 1] == count),
                    "its rows differ in length"
                );
                shape[depth - 1] = count;
                continue;
            }
            counts[depth] += 1;
            if word == "[" {
                counts.push(0);
            } else {
                ensure!(
                    *depth_of_numbers.get_or_insert(depth) == depth,
                    "its rows differ in depth"
                );
                numbers.push(Number::parse(word)?);
            }
        }
        ensure!(counts.len() == 1, "a `[` is never closed");
        ensure!(counts[0] == 1, "put one more pair of brackets around its rows");
        ensure!(
            depth_of_numbers.is_none_or(|depth| depth == shape.len()),
            "its rows differ in depth"
        );
        let (shape, count) = (shape.into_iter().flatten().collect(), numbers.len());
        Ok(Given {
            shape,
            count,
            number: Box::new(move |index| numbers[index]),
            scalar: None,
            fields: None,
        })
    }

    /// Its numbers as elements of this type. It must be flat, or end with the element's own shape.
    pub fn to_table(&self, element: &Layout) -> Result<Table> {
        let (scalars, size) = (element.scalars(), element.size());
        let mut table = Table::zeros(element, self.shape_in(element)?)?;
        for index in 0..self.count {
            let (scalar, offset) = scalars[index % scalars.len()];
            let place = || format!("the number at index {index}");
            let bits = (self.number)(index).bits(scalar);
            let bits = if self.count > 1 { bits.with_context(place)? } else { bits? };
            let (at, length) = (index / scalars.len() * size + offset, scalar.size() as usize);
            table.bytes[at..at + length].copy_from_slice(&bits.to_le_bytes()[..length]);
        }
        Ok(table)
    }

    fn shape_in(&self, element: &Layout) -> Result<Vec<usize>> {
        let ((mut axes, inner), each) = (element.axes(), element.scalars().len());
        match (inner, &self.fields) {
            (Layout::Struct { name, fields, .. }, Some(given)) => {
                let wanted = Vec::from_iter(
                    fields.iter().map(|it| (it.name.clone(), it.layout.scalars().len())),
                );
                let agree = |(a, b): (&(String, usize), &(String, usize))| {
                    is_same(&a.0, &b.0) && a.1 == b.1
                };
                let fits = given.len() == wanted.len() && given.iter().zip(&wanted).all(agree);
                ensure!(
                    fits,
                    "its fields and their counts of numbers are {given:?}, but those of {name} are {wanted:?}"
                );
            }
            (_, Some(_)) => bail!("it holds records, but an element is {element}"),
            (Layout::Struct { .. }, None) => axes.push(inner.scalars().len()),
            _ => {}
        }
        match self.shape.strip_suffix(&axes[..]) {
            Some(shape) => Ok(shape.into()),
            None if self.shape.len() <= 1 && each > 0 && self.count.is_multiple_of(each) => {
                Ok(vec![self.count / each])
            }
            None => bail!(
                "its shape is {}, but an element is {element}, whose shape is {}",
                shape_text(&self.shape),
                shape_text(&axes)
            ),
        }
    }
}

impl Table {
    pub fn zeros(element: &Layout, shape: Vec<usize>) -> Result<Table> {
        let (size, mut bytes) = (product(&[product(&shape)?, element.size()])?, Vec::new());
        bytes
            .try_reserve_exact(size)
            .with_context(|| format!("there is no memory for {size} bytes"))?;
        bytes.resize(size, 0);
        Ok(Table { element: element.clone(), shape, bytes })
    }

    /// The count of its elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The type and the bytes of each scalar, in order and without the padding between them.
    pub fn scalars(&self) -> impl Iterator<Item = (Scalar, &[u8])> {
        let (scalars, size) = (self.element.scalars(), self.element.size());
        (0..self.len() * scalars.len()).map(move |index| {
            let (scalar, offset) = scalars[index % scalars.len()];
            (scalar, &self.bytes[index / scalars.len() * size + offset..][..scalar.size() as usize])
        })
    }

    /// As nested lists. A large one shows only the ends of its axes.
    pub fn text(&self) -> String {
        let whole = self
            .shape
            .iter()
            .rev()
            .fold(self.element.clone(), |inner, length| Layout::Array(inner.into(), *length));
        text(&whole, &self.bytes, self.is_abridged())
    }

    pub fn is_abridged(&self) -> bool {
        self.len() * self.element.scalars().len() > MOST_PRINTED
    }
}

const MOST_PRINTED: usize = 1024;
/// How many elements are shown at each end of an abridged axis.
const EDGE: usize = 4;

fn text(layout: &Layout, bytes: &[u8], is_abridged: bool) -> String {
    match layout {
        Layout::Scalar(scalar) => {
            Number::of_bits(bits_of(&bytes[..scalar.size() as usize]), *scalar).show(*scalar)
        }
        Layout::Array(element, length) => {
            let shown = |index: usize| text(element, &bytes[index * element.size()..], is_abridged);
            let parts: Vec<String> = match is_abridged && *length > 2 * EDGE {
                true => (0..EDGE)
                    .map(shown)
                    .chain(["...".into()])
                    .chain((length - EDGE..*length).map(shown))
                    .collect(),
                false => (0..*length).map(shown).collect(),
            };
            format!("[{}]", parts.join(", "))
        }
        Layout::Struct { fields, .. } => {
            let parts = fields.iter().map(|it| {
                format!("{}: {}", it.name, text(&it.layout, &bytes[it.offset..], is_abridged))
            });
            format!("{{{}}}", Vec::from_iter(parts).join(", "))
        }
    }
}
