//! Types. A value's shape is known as soon as its form is read; only its scalar may be inferred later.

use crate::infer::{Class, Inference, Var};
use crate::{LibraryId, Symbol};
use clsl_ir::Formula;
use clsl_ir::Scalar;
use std::rc::Rc;

/// An index into a tree's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueId(pub u32);

/// The type of a value or a place.
#[derive(Clone, Debug)]
pub enum Type {
    /// A scalar, vector or matrix.
    Number(Var, Shape),
    Array(Rc<Array>),
    Struct(Rc<StructType>),
    /// The image or texture at this index of the shader's bindings.
    Image(u32),
    Tile(Rc<TileType>),
}

/// A matrix that a workgroup holds together.
#[derive(Debug)]
pub struct TileType {
    pub scalar: Var,
    /// Its rows and its columns.
    pub shape: [Length; 2],
}

/// A scalar has one row and one column, and a vector one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub columns: u32,
    pub rows: u32,
}

/// One axis of an array.
#[derive(Debug)]
pub struct Array {
    pub element: Type,
    pub length: Length,
    /// How many axes, from this one inward, were written as one array.
    pub rank: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Length {
    Fixed(u32),
    /// Made of `&constant`s.
    Specialized(Rc<Formula>),
    /// The length of the buffer at this index of the shader's bindings.
    Bound(u32),
    /// The plain uniform at this index, which each dispatch sets to the length of an axis.
    Uniform(u32),
    /// This `:uint`: the length of a `subseq`.
    Value(ValueId),
    /// Left out of a function's parameter, which then takes any.
    Any,
    /// Written `*`, or as a name for whatever length it is given.
    Open(Option<Symbol>),
}

#[derive(Debug)]
pub struct StructType {
    pub library: LibraryId,
    pub name: Rc<str>,
    pub fields: Vec<StructSlot>,
    pub size: u64,
    pub alignment: u64,
    /// [`Type::leaf_count`], kept because structs nest.
    pub leaf_count: u32,
}

#[derive(Debug)]
pub struct StructSlot {
    pub name: Rc<str>,
    pub ty: Type,
    pub offset: u64,
    /// The count of leaves in the fields before it.
    pub first_leaf: u32,
}

/// The numbers at the end of one path of fields, through whatever arrays stand on the way.
pub struct Leaf {
    /// Like `.position`; empty outside a struct.
    pub path: String,
    pub scalar: Var,
    pub shape: Shape,
    /// The arrays on the way, outermost first.
    pub axes: Vec<Length>,
}

impl Shape {
    pub const SCALAR: Shape = Shape::vector(1);

    pub const fn vector(rows: u32) -> Shape {
        Shape { columns: 1, rows }
    }

    pub fn count(self) -> u32 {
        self.columns * self.rows
    }

    pub fn is_vector(self) -> bool {
        self.columns == 1 && self.rows > 1
    }

    pub fn is_matrix(self) -> bool {
        self.columns > 1
    }
}

impl Type {
    pub fn scalar(scalar: Scalar) -> Type {
        Type::vector(scalar, 1)
    }

    pub fn vector(scalar: Scalar, rows: u32) -> Type {
        Type::Number(scalar.into(), Shape::vector(rows))
    }

    /// The array of `element` with these axes, outermost first.
    pub fn array(element: Type, axes: Vec<Length>) -> Type {
        let wrap = |element, (length, rank)| Type::Array(Rc::new(Array { element, length, rank }));
        axes.into_iter().rev().zip(1..).fold(element, wrap)
    }

    pub fn tile(scalar: Var, shape: [Length; 2]) -> Type {
        Type::Tile(Rc::new(TileType { scalar, shape }))
    }

    pub fn number(&self) -> Option<(Var, Shape)> {
        match self {
            Type::Number(var, shape) => Some((*var, *shape)),
            _ => None,
        }
    }

    /// The scalar of a number, or of the numbers in an array or a tile.
    pub fn innermost_number(&self) -> Option<Var> {
        match self {
            Type::Array(array) => array.element.innermost_number(),
            Type::Tile(tile) => Some(tile.scalar),
            _ => Some(self.number()?.0),
        }
    }

    /// What one index into an array, matrix or vector gives, and how many there are.
    pub fn element(&self) -> Option<(Type, Length)> {
        match self {
            Type::Array(array) => Some((array.element.clone(), array.length.clone())),
            Type::Number(var, shape) if shape.is_matrix() => {
                Some((Type::Number(*var, Shape::vector(shape.rows)), Length::Fixed(shape.columns)))
            }
            Type::Number(var, shape) if shape.is_vector() => {
                Some((Type::Number(*var, Shape::SCALAR), Length::Fixed(shape.rows)))
            }
            _ => None,
        }
    }

    /// Whether some axis of this array has a length that `test` holds for.
    pub fn has_axis(&self, test: fn(&Length) -> bool) -> bool {
        matches!(self, Type::Array(array) if test(&array.length) || array.element.has_axis(test))
    }

    pub fn is_unsized(&self) -> bool {
        self.has_axis(|length| !matches!(length, Length::Fixed(_) | Length::Specialized(_)))
    }

    /// The lengths of the axes that were written as one array, and the type of its elements.
    pub fn axes(&self) -> (Vec<Length>, Type) {
        let rank = if let Type::Array(array) = self { array.rank } else { 0 };
        let (mut axes, mut element) = (Vec::new(), self.clone());
        for _ in 0..rank {
            if let Some((inner, length)) = element.element() {
                axes.push(length);
                element = inner;
            }
        }
        (axes, element)
    }

    /// The lengths of a tile's axes, or of all an array's, and then those of its elements.
    pub fn lengths(&self) -> Vec<Length> {
        match (self, self.element()) {
            (Type::Tile(tile), _) => tile.shape.to_vec(),
            (_, Some((element, length))) => [vec![length], element.lengths()].concat(),
            _ => Vec::new(),
        }
    }

    /// The same type, with `change` made to the scalar of its numbers. A struct's are stated, and stay.
    pub fn with_scalar(&self, change: impl FnOnce(Var) -> Var) -> Type {
        match self {
            Type::Number(var, shape) => Type::Number(change(*var), *shape),
            Type::Array(array) => {
                let (element, length) = (array.element.with_scalar(change), array.length.clone());
                Type::Array(Rc::new(Array { element, length, rank: array.rank }))
            }
            Type::Tile(tile) => Type::tile(change(tile.scalar), tile.shape.clone()),
            Type::Struct(_) | Type::Image(_) => self.clone(),
        }
    }

    /// Its bytes in a buffer, counting an axis that is not fixed as one element and an open scalar as a word.
    pub fn size(&self) -> u64 {
        match self {
            Type::Number(_, shape) => self.alignment() * u64::from(shape.count()),
            Type::Array(array) => array.element.size().saturating_mul(array.length.least()),
            Type::Struct(definition) => definition.size,
            Type::Image(_) | Type::Tile(_) => 0,
        }
    }

    pub fn alignment(&self) -> u64 {
        match self {
            Type::Number(var, _) => var.stated().map_or(4, Scalar::size).into(),
            Type::Array(array) => array.element.alignment(),
            Type::Struct(definition) => definition.alignment,
            Type::Image(_) | Type::Tile(_) => 1,
        }
    }

    /// The first byte of each of its scalars.
    pub fn scalar_offsets(&self) -> Vec<u64> {
        match (self, self.element()) {
            (Type::Struct(definition), _) => {
                let moved = |field: &StructSlot| {
                    let start = field.offset;
                    field.ty.scalar_offsets().into_iter().map(move |offset| start + offset)
                };
                definition.fields.iter().flat_map(moved).collect()
            }
            (_, Some((element, length))) => {
                let (offsets, size) = (&element.scalar_offsets(), element.size());
                let moved = |index| offsets.iter().map(move |offset| index * size + offset);
                (0..length.least()).flat_map(moved).collect()
            }
            _ => vec![0],
        }
    }

    /// The type of each of its scalars, in the order of their bytes.
    pub fn scalars(&self) -> Vec<Var> {
        match self {
            Type::Number(var, shape) => vec![*var; shape.count() as usize],
            Type::Array(array) => array.element.scalars().repeat(array.length.least() as usize),
            Type::Struct(definition) => {
                definition.fields.iter().flat_map(|it| it.ty.scalars()).collect()
            }
            Type::Image(_) | Type::Tile(_) => Vec::new(),
        }
    }

    /// How many scalars it holds, counting an axis that is not fixed as one element.
    pub fn scalar_count(&self) -> u64 {
        match self {
            Type::Number(_, shape) => shape.count().into(),
            Type::Array(array) => array.element.scalar_count().saturating_mul(array.length.least()),
            Type::Struct(definition) => {
                definition.fields.iter().map(|field| field.ty.scalar_count()).sum()
            }
            Type::Image(_) | Type::Tile(_) => 0,
        }
    }

    pub fn leaf_count(&self) -> u32 {
        match self {
            Type::Number(..) => 1,
            Type::Array(array) => array.element.leaf_count(),
            Type::Struct(definition) => definition.leaf_count,
            Type::Image(_) | Type::Tile(_) => 0,
        }
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.gather_leaves(String::new(), Vec::new(), &mut leaves);
        leaves
    }

    /// The first of its leaves that is of `:bool`s, whose bytes Rust cannot share.
    pub fn bool_leaf(&self) -> Option<Leaf> {
        self.leaves().into_iter().find(|leaf| leaf.scalar.stated() == Some(Scalar::Bool))
    }

    /// Whether it holds a struct with a `:bool` in it, for which there is no Rust type.
    pub fn has_bool_slot(&self) -> bool {
        self.bool_leaf().is_some_and(|leaf| !leaf.path.is_empty())
    }

    fn gather_leaves(&self, path: String, mut axes: Vec<Length>, leaves: &mut Vec<Leaf>) {
        match self {
            Type::Number(scalar, shape) => {
                leaves.push(Leaf { path, scalar: *scalar, shape: *shape, axes })
            }
            Type::Array(array) => {
                axes.push(array.length.clone());
                array.element.gather_leaves(path, axes, leaves);
            }
            Type::Struct(definition) => {
                for field in &definition.fields {
                    field.ty.gather_leaves(format!("{path}.{}", field.name), axes.clone(), leaves);
                }
            }
            Type::Image(_) | Type::Tile(_) => {}
        }
    }
}

impl Length {
    /// Whether it was left out or left open, and so stands for any.
    pub fn takes_any(&self) -> bool {
        matches!(self, Length::Any | Length::Open(_))
    }

    fn agrees_with(&self, other: &Length) -> bool {
        self == other || self.takes_any() || other.takes_any()
    }

    /// The length if it is fixed, else 1.
    pub fn least(&self) -> u64 {
        if let Length::Fixed(length) = self { (*length).into() } else { 1 }
    }
}

impl Inference {
    pub fn unify_types(&mut self, first: &Type, second: &Type) -> bool {
        match (first, second) {
            (Type::Number(a, a_shape), Type::Number(b, b_shape)) => {
                a_shape == b_shape && self.unify(*a, *b)
            }
            (Type::Array(a), Type::Array(b)) => {
                a.length.agrees_with(&b.length) && self.unify_types(&a.element, &b.element)
            }
            (Type::Tile(a), Type::Tile(b)) => {
                a.shape.iter().zip(&b.shape).all(|(a, b)| a.agrees_with(b))
                    && self.unify(a.scalar, b.scalar)
            }
            (Type::Struct(a), Type::Struct(b)) => Rc::ptr_eq(a, b),
            (Type::Image(a), Type::Image(b)) => a == b,
            _ => false,
        }
    }

    /// The type as a message names it after "is".
    pub fn describe(&self, ty: &Type) -> String {
        match ty {
            Type::Number(var, Shape::SCALAR) if !self.class(*var).is_single() => {
                match self.class(*var) {
                    class if class.is_within(Class::FLOATS) => "a float".into(),
                    class if class.is_within(Class::INTEGERS) => "an integer".into(),
                    _ => "a number".into(),
                }
            }
            Type::Struct(definition) => format!("a {}", definition.name),
            Type::Image(_) => "an image".into(),
            _ => self.spell(ty),
        }
    }

    /// The type as it is written.
    pub fn spell(&self, ty: &Type) -> String {
        match ty {
            Type::Number(var, shape) => spell_number(self.scalar(*var), *shape),
            Type::Array(array) if array.rank > 1 && ty.is_unsized() => {
                let (axes, element) = ty.axes();
                let spell = |length: &Length| match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Open(Some(symbol)) => symbol.name.to_string(),
                    _ => "*".into(),
                };
                let axes = Vec::from_iter(axes.iter().map(spell)).join(" ");
                format!("(:ARRAY {} ({axes}))", self.spell(&element))
            }
            Type::Array(array) => match &array.length {
                Length::Fixed(length) => {
                    format!("(:ARRAY {} {length})", self.spell(&array.element))
                }
                Length::Specialized(formula) => {
                    format!("(:ARRAY {} {})", self.spell(&array.element), formula.text)
                }
                _ => {
                    format!("(:ARRAY {})", self.spell(&array.element))
                }
            },
            Type::Struct(definition) => definition.name.to_string(),
            Type::Image(_) => ":IMAGE".into(),
            Type::Tile(tile) => {
                format!(
                    "(:TILE :{} {})",
                    self.scalar(tile.scalar).name(),
                    self.spell_shape(&tile.shape)
                )
            }
        }
    }

    /// A tile's shape as it is written.
    pub fn spell_shape(&self, shape: &[Length; 2]) -> String {
        let [rows, columns] = shape.each_ref().map(|length| match length {
            Length::Fixed(length) => length.to_string(),
            Length::Specialized(formula) => formula.text.clone(),
            Length::Open(Some(symbol)) => symbol.name.to_string(),
            _ => "*".into(),
        });
        format!("({rows} {columns})")
    }
}

/// The least and greatest values of an integer type.
pub fn integer_range(scalar: Scalar) -> (i128, i128) {
    let bits = scalar.size() * 8;
    if scalar.is_signed() {
        (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    } else {
        (0, (1 << bits) - 1)
    }
}

const VECTORS: [(&str, Scalar); 4] =
    [("VEC", Scalar::Float), ("IVEC", Scalar::Int), ("UVEC", Scalar::Uint), ("BVEC", Scalar::Bool)];

/// Every keyword that is a type.
pub fn type_keywords() -> Vec<String> {
    let mut keywords: Vec<String> = Scalar::ALL.iter().map(|scalar| scalar.name().into()).collect();
    for size in 2..=4 {
        keywords.extend(VECTORS.map(|(prefix, _)| format!("{prefix}{size}")));
        keywords
            .extend((2..=4).map(|rows| format!("MAT{size}X{rows}")).chain([format!("MAT{size}")]));
    }
    keywords
}

/// The type that a keyword, or the constructor of the same name, stands for.
pub fn named_type(name: &str) -> Option<(Scalar, Shape)> {
    let size = |digit: &str| {
        ["2", "3", "4"].iter().position(|size| *size == digit).map(|index| index as u32 + 2)
    };
    if let Some(sizes) = name.strip_prefix("MAT") {
        let (columns, rows) = sizes.split_once('X').unwrap_or((sizes, sizes));
        return Some((Scalar::Float, Shape { columns: size(columns)?, rows: size(rows)? }));
    }
    let scalar = Scalar::ALL
        .into_iter()
        .find(|scalar| scalar.name() == name)
        .map(|scalar| (scalar, Shape::SCALAR));
    scalar.or_else(|| {
        VECTORS.iter().find_map(|(prefix, scalar)| {
            Some((*scalar, Shape::vector(size(name.strip_prefix(prefix)?)?)))
        })
    })
}

/// The type as it is written.
pub fn spell_number(scalar: Scalar, Shape { columns, rows }: Shape) -> String {
    match (scalar, columns, rows) {
        (_, 1, 1) => format!(":{}", scalar.name()),
        (Scalar::Float, 1, _) => format!(":VEC{rows}"),
        (Scalar::Int, 1, _) => format!(":IVEC{rows}"),
        (Scalar::Uint, 1, _) => format!(":UVEC{rows}"),
        (Scalar::Bool, 1, _) => format!(":BVEC{rows}"),
        (_, 1, _) => format!("(:VEC :{} {rows})", scalar.name()),
        _ if columns == rows => format!(":MAT{rows}"),
        _ => format!(":MAT{columns}X{rows}"),
    }
}
