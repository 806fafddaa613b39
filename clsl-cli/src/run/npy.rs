//! NumPy's files.

use super::table::{Given, Table, bits_of, product};
use crate::layout::Layout;
use crate::number::Number;
use anyhow::{Context, Result, bail, ensure};
use clsl_ir::Scalar;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

/// One number of a record.
struct Slot {
    scalar: Scalar,
    offset: usize,
    size: usize,
    is_big_endian: bool,
}

/// No element of a shader's comes near this many numbers.
const MOST_SLOTS: usize = 1 << 24;

pub fn read(file: Vec<u8>) -> Result<Given> {
    ensure!(
        !file.starts_with(b"PK"),
        "it is an archive, as from numpy.savez. Save one array with numpy.save"
    );
    let mut data = &file[..];
    let header = NpyHeader::from_reader(&mut data).context("it is no .npy file")?;
    let (start, dtype) = (file.len() - data.len(), header.dtype());
    let shape = Vec::from_iter(header.shape().iter().map(|length| *length as usize));
    let (mut slots, mut size) = (Vec::new(), 0);
    add_slots(&dtype, &mut size, &mut slots)?;
    if matches!(dtype, DType::Plain(_)) && slots.is_empty() {
        // NumPy has no bfloat16, so `ml_dtypes` saves that as two raw bytes.
        ensure!(size == 2, "it holds raw bytes, and no numbers");
        slots.push(Slot { scalar: Scalar::Bfloat16, offset: 0, size, is_big_endian: false });
    }
    let records = product(&shape)?;
    let wanted = product(&[records, size])?;
    ensure!(
        data.len() == wanted,
        "its header promises {wanted} bytes of data, but it has {}",
        data.len()
    );
    let fields =
        if let DType::Record(fields) = &dtype { Some(field_counts(fields)?) } else { None };
    let (scalar, count) =
        (slots.first().filter(|_| fields.is_none()).map(|it| it.scalar), records * slots.len());
    let by_columns = (header.order() == Order::Fortran).then(|| shape.clone());
    let number = move |index: usize| {
        let (record, slot) = (index / slots.len(), &slots[index % slots.len()]);
        let record = by_columns.as_ref().map_or(record, |shape| transposed(record, shape));
        let bits = bits_of(&file[start + record * size + slot.offset..][..slot.size]);
        let bits =
            if slot.is_big_endian { bits.swap_bytes() >> (64 - 8 * slot.size) } else { bits };
        Number::of_bits(bits, slot.scalar)
    };
    Ok(Given { shape, count, number: Box::new(number), scalar, fields })
}

/// The place by columns of what is at `index` by rows.
fn transposed(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |place, length| {
        let along = index % length;
        index /= length;
        place * length + along
    })
}

fn field_counts(fields: &[npyz::Field]) -> Result<Vec<(String, usize)>> {
    let mut counts = Vec::new();
    for field in fields {
        let mut slots = Vec::new();
        add_slots(&field.dtype, &mut 0, &mut slots)?;
        counts.extend((!slots.is_empty()).then(|| (field.name.clone(), slots.len())));
    }
    Ok(counts)
}

/// Adds the numbers of a `dtype` that starts at `offset`, and moves that past it.
fn add_slots(dtype: &DType, offset: &mut usize, slots: &mut Vec<Slot>) -> Result<()> {
    let ty = match dtype {
        DType::Record(fields) => {
            return fields.iter().try_for_each(|it| add_slots(&it.dtype, offset, slots));
        }
        DType::Array(length, element) => {
            let is_small =
                dtype.num_bytes().is_some_and(|bytes| bytes.max(*length as usize) <= MOST_SLOTS);
            ensure!(is_small, "its records are too large");
            return (0..*length).try_for_each(|_| add_slots(element, offset, slots));
        }
        DType::Plain(ty) => ty,
    };
    let size = ty.num_bytes().unwrap_or(0);
    let is_it = |scalar: &Scalar| {
        letter(*scalar) == ty.type_char().to_str() && scalar.size() as usize == size
    };
    let scalar = match (ty.type_char(), Scalar::ALL[1..].iter().copied().find(is_it)) {
        // The padding in an aligned record.
        (TypeChar::RawData, _) => None,
        (TypeChar::Bool, _) => Some(Scalar::Uint8),
        (_, Some(scalar)) => Some(scalar),
        (TypeChar::Complex, _) => bail!("it holds complex numbers. View them as pairs of floats"),
        _ => bail!("it holds `{ty}`, which is none of clsl's number types"),
    };
    let is_big_endian = ty.endianness() == Endianness::Big;
    slots.extend(scalar.map(|scalar| Slot { scalar, offset: *offset, size, is_big_endian }));
    *offset += size;
    Ok(())
}

fn letter(scalar: Scalar) -> &'static str {
    match scalar {
        _ if scalar.is_float() => "f",
        _ if scalar.is_signed() => "i",
        _ => "u",
    }
}

fn dtype(layout: &Layout) -> DType {
    match layout {
        Layout::Scalar(scalar) => {
            let order = if scalar.size() == 1 { '|' } else { '<' };
            let text = format!("{order}{}{}", letter(*scalar), scalar.held_as().size());
            DType::Plain(text.parse().expect("NumPy has each of these"))
        }
        Layout::Array(element, length) => DType::Array(*length as u64, dtype(element).into()),
        Layout::Struct { fields, .. } => DType::Record(
            fields
                .iter()
                .map(|it| npyz::Field { name: it.name.clone(), dtype: dtype(&it.layout) })
                .collect(),
        ),
    }
}

pub fn write(table: &Table) -> Result<Vec<u8>> {
    let (axes, inner) = table.element.axes();
    let shape = Vec::from_iter(table.shape.iter().chain(&axes).map(|length| *length as u64));
    let options = WriteOptions::new_header_only().dtype(dtype(inner)).shape(&shape);
    let mut file = options.writer(Vec::new()).write_header_only()?;
    for (scalar, bytes) in table.scalars() {
        // A `:bfloat16` is saved as the `:float` that it is.
        file.extend(std::iter::repeat_n(0, scalar.held_as().size() as usize - bytes.len()));
        file.extend(bytes);
    }
    Ok(file)
}
