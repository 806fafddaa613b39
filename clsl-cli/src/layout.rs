//! A parameter's type, with the place of each of its bytes.

use crate::number::keyword;
use clsl_compiler::output::DataType;
use clsl_ir::{Format, Scalar};
use clsl_source::{Build, Library};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    Scalar(Scalar),
    /// An array, a vector, or a matrix by columns.
    Array(Box<Layout>, usize),
    Struct {
        name: String,
        size: usize,
        fields: Vec<Field>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub layout: Layout,
}

impl Layout {
    /// Of a type in the output of `library`, which has no errors.
    pub fn of(ty: &DataType, build: &Build, library: &Library) -> Layout {
        match ty {
            DataType::Scalar(scalar) => Layout::Scalar(*scalar),
            DataType::Array(element, length) => {
                Layout::Array(Layout::of(element, build, library).into(), *length as usize)
            }
            DataType::Struct(id, name) => {
                let owner = build.named_by(library, *id).expect("a build has every import");
                let mut structs = owner.compiled.output.structs.iter();
                let definition =
                    structs.find(|it| it.name.text == *name).expect("Rust can hold it");
                let fields = definition.fields.iter().map(|field| Field {
                    name: field.name.text.to_lowercase(),
                    offset: field.offset as usize,
                    layout: Layout::of(&field.ty, build, owner),
                });
                let (name, size) = (name.to_lowercase(), definition.size as usize);
                Layout::Struct { name, size, fields: fields.collect() }
            }
            DataType::Unknown => unreachable!("a refused type is an error"),
        }
    }

    /// Of one texel, as Rust sees it.
    pub fn of_texel(format: Format) -> Layout {
        match format.layout() {
            (scalar, 1) => Layout::Scalar(scalar),
            (scalar, channels) => Layout::Array(Layout::Scalar(scalar).into(), channels as usize),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Layout::Scalar(scalar) => scalar.size() as usize,
            Layout::Array(element, length) => length * element.size(),
            Layout::Struct { size, .. } => *size,
        }
    }

    /// The lengths of the arrays that it is, outermost first, and the scalar or struct inside them.
    pub fn axes(&self) -> (Vec<usize>, &Layout) {
        let (mut axes, mut inner) = (Vec::new(), self);
        while let Layout::Array(element, length) = inner {
            axes.push(*length);
            inner = element;
        }
        (axes, inner)
    }

    /// Each scalar in it, with its first byte.
    pub fn scalars(&self) -> Vec<(Scalar, usize)> {
        let moved = |layout: &Layout, by: usize| {
            layout.scalars().into_iter().map(move |(scalar, at)| (scalar, at + by))
        };
        match self {
            Layout::Scalar(scalar) => vec![(*scalar, 0)],
            Layout::Array(element, length) => {
                (0..*length).flat_map(|index| moved(element, index * element.size())).collect()
            }
            Layout::Struct { fields, .. } => {
                fields.iter().flat_map(|field| moved(&field.layout, field.offset)).collect()
            }
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Layout::Scalar(scalar) => formatter.write_str(&keyword(*scalar)),
            Layout::Array(element, length) => write!(formatter, "[{element}; {length}]"),
            Layout::Struct { name, .. } => formatter.write_str(name),
        }
    }
}
