//! The text of types, literals and expressions, with just the parentheses that WGSL needs.

use crate::code::{Kind, Ty, VariableId, float_value, signed_value};

/// How loosely an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Form {
    /// A name, a field of one or a literal, which can be repeated at no cost.
    Name,
    Call,
    Unary,
    Product,
    Sum,
    /// Any other operator, which WGSL does not let mix.
    Loose,
}

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub form: Form,
    /// Whether an integer has a signed type here. The IR's have no sign.
    pub is_signed: bool,
    /// Whether WGSL evaluates it while it compiles, when any fault in it is an error.
    pub is_constant: bool,
    /// The variables whose present contents it stands for.
    pub reads: Vec<VariableId>,
}

pub fn type_name(ty: Ty, is_signed: bool) -> String {
    let scalar = match ty.kind {
        Kind::Bool => "bool".into(),
        Kind::Float => format!("f{}", ty.bits),
        Kind::Int if !is_signed => format!("u{}", ty.bits),
        Kind::Int | Kind::Signed => format!("i{}", ty.bits),
        Kind::Tile | Kind::Left | Kind::Right | Kind::Sums | Kind::NarrowSums => {
            unreachable!("a pass has laid out every tile, and in scalars")
        }
    };
    if ty.width == 1 { scalar } else { format!("vec{}<{scalar}>", ty.width) }
}

impl Expression {
    pub fn name(text: impl Into<String>) -> Expression {
        let text = text.into();
        Expression {
            text,
            form: Form::Name,
            is_signed: false,
            is_constant: false,
            reads: Vec::new(),
        }
    }

    /// A float must [have a literal](crate::passes::for_wgsl::has_literal).
    pub fn literal(ty: Ty, bits: u64, is_signed: bool) -> Expression {
        let long = if ty.bits == 64 { "l" } else { "" };
        let text = match ty.kind {
            Kind::Bool => (bits != 0).to_string(),
            Kind::Float => float_literal(float_value(bits, ty.bits), ty.bits),
            _ if !is_signed && bits >= 1 << 24 => format!("{bits:#x}{long}u"),
            _ if !is_signed => format!("{bits}{long}u"),
            // The least integer's magnitude is no literal.
            _ if bits == 1 << (ty.bits - 1) => format!("i{}(-{} - 1)", ty.bits, bits - 1),
            _ => format!("{}{long}i", signed_value(bits, ty.bits)),
        };
        let form = if text.starts_with('-') { Form::Unary } else { Form::Name };
        Expression { text, form, is_signed, is_constant: true, reads: Vec::new() }
    }

    /// An expression made of `parts`, with the sign of the first.
    pub fn of(text: String, form: Form, parts: &[&Expression]) -> Expression {
        Expression {
            text,
            form,
            is_signed: parts.first().is_some_and(|part| part.is_signed),
            is_constant: parts.iter().all(|part| part.is_constant),
            reads: parts.iter().flat_map(|part| &part.reads).copied().collect(),
        }
    }

    pub fn call(function: &str, arguments: &[Expression]) -> Expression {
        let texts = Vec::from_iter(arguments.iter().map(|argument| &*argument.text));
        let text = format!("{function}({})", texts.join(", "));
        Expression::of(text, Form::Call, &Vec::from_iter(arguments))
    }

    pub fn unary(&self, operator: &str) -> Expression {
        Expression::of(format!("{operator}{}", self.within(Form::Call)), Form::Unary, &[self])
    }

    pub fn binary(&self, operator: &str, right: &Expression) -> Expression {
        let (form, [most_left, most_right]) = match operator {
            "*" | "/" | "%" => (Form::Product, [Form::Product, Form::Unary]),
            "+" | "-" => (Form::Sum, [Form::Sum, Form::Product]),
            "<" | "<=" | "==" | "!=" => (Form::Loose, [Form::Sum; 2]),
            _ => (Form::Loose, [Form::Unary; 2]),
        };
        let text = format!("{} {operator} {}", self.within(most_left), right.within(most_right));
        Expression::of(text, form, &[self, right])
    }

    pub fn field(&self, field: &str) -> Expression {
        let form = if self.form == Form::Name { Form::Name } else { Form::Call };
        Expression::of(format!("{}.{field}", self.within(Form::Call)), form, &[self])
    }

    pub fn component(&self, index: u32) -> Expression {
        self.field(&"xyzw"[index as usize..][..1])
    }

    pub fn index(&self, index: &Expression) -> Expression {
        Expression::of(format!("{}[{}]", self.text, index.text), Form::Call, &[self, index])
    }

    pub fn signed(self, is_signed: bool) -> Expression {
        Expression { is_signed, ..self }
    }

    /// The same bits of type `ty`, with this sign if it is an integer.
    pub fn read_as(self, ty: Ty, is_signed: bool) -> Expression {
        if matches!(ty.kind, Kind::Bool | Kind::Float) || self.is_signed == is_signed {
            return self;
        }
        Expression::call(&type_name(ty.as_integer(), is_signed), &[self]).signed(is_signed)
    }

    /// Its text, for a place that takes nothing looser than `form`.
    fn within(&self, form: Form) -> String {
        if self.form <= form { self.text.clone() } else { format!("({})", self.text) }
    }
}

fn float_literal(value: f64, bits: u8) -> String {
    match bits {
        16 => format!("{value:?}h"),
        32 => {
            // A compiler may read it as a double first, and refuse one that is past the greatest float.
            let short = format!("{:?}", value as f32);
            let is_safe = |read: f64| read as f32 == value as f32 && read.abs() <= f32::MAX.into();
            if short.parse().is_ok_and(is_safe) { short + "f" } else { format!("{value:?}f") }
        }
        _ => format!("{value:?}lf"),
    }
}
