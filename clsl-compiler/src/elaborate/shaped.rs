//! Axes whose lengths each dispatch or each call gives, and the variables that name them.

use super::meaning::Env;
use super::scope::Referent;
use super::{Argument, Elaborator, Meaning, constant};
use crate::names::{Lookup, Namespace};
use crate::signature::ShaderVariable;
use crate::tree::{Place, Root};
use crate::types::{Length, Type};
use crate::{ErrorKind, Form, FormKind, Symbol};
use clsl_ir::{AxisLength, MAX_AXES, Scalar, ShapedBinding};

/// An axis that a parameter's type names. It has no length if that parameter was refused.
pub struct NamedAxis {
    name: Form,
    length: Option<Length>,
}

fn find<'a>(axes: &'a [NamedAxis], symbol: &Symbol) -> Option<&'a NamedAxis> {
    axes.iter().find(|axis| axis.name.symbol() == Some(symbol))
}

impl Elaborator<'_, '_> {
    /// The length that `form` leaves open, if it is `*` or, given the `parameters`' names, a new name.
    pub(super) fn open_length(
        &self,
        form: &Form,
        env: Env,
        parameters: Option<&[&Form]>,
    ) -> Option<Length> {
        let symbol = form.symbol()?;
        let is_taken = self.scopes.find(env.variables, symbol).is_some()
            || !matches!(self.globals.names().lookup(Namespace::Variable, symbol), Lookup::Missing);
        match &*symbol.name {
            _ if is_taken => None,
            "*" => Some(Length::Open(None)),
            // A constant's name that is misspelt should be refused as that.
            name if name.starts_with(['+', '*', '%', '&']) || matches!(name, "T" | "NIL") => None,
            name => {
                let is_new = parameters?.iter().all(|parameter| parameter.symbol() != Some(symbol))
                    && self.scopes.find_introduced(env.variables, symbol).is_none()
                    && constant::given_names().iter().all(|given| given != name);
                is_new.then(|| Length::Open(Some(symbol.clone())))
            }
        }
    }

    /// The type of the buffer `name`, which is the next binding, with a uniform for each open length of `ty`.
    pub(super) fn shape(
        &mut self,
        name: &Form,
        ty: &Type,
        written: &Form,
        named: &mut Vec<NamedAxis>,
    ) -> Option<Type> {
        let (mut lengths, element) = ty.axes();
        for (index, length) in lengths.iter_mut().enumerate() {
            let Length::Open(symbol) = length.clone() else { continue };
            if let Some(known) = symbol.as_ref().and_then(|symbol| find(named, symbol)) {
                *length = known.length.clone()?;
                continue;
            }
            let unnamed = || format!("(ARRAY-DIMENSION {name} {index})").into();
            let name = symbol.as_ref().map_or_else(unnamed, |symbol| symbol.name.clone());
            let variable = ShaderVariable { name, ty: Type::scalar(Scalar::Uint) };
            *length = Length::Uniform(self.add_uniform(variable, written)?.0);
            let name = symbol.map(|symbol| written.with_kind(FormKind::Symbol(symbol)));
            named.extend(name.map(|name| NamedAxis { name, length: Some(length.clone()) }));
        }
        if lengths.len() > MAX_AXES {
            let message = format!(
                "a buffer whose shape Rust gives has at most {MAX_AXES} axes, and this one has {}.",
                lengths.len()
            );
            return self.error(ErrorKind::Limit, written, message);
        }
        let strides =
            Type::array(Type::scalar(Scalar::Uint), vec![Length::Fixed(lengths.len() as u32)]);
        let first_stride_word = self.uniform_room(&strides, written)? / 4;
        let signature = self.draft.signature_mut();
        let axis = |length: &Length| match length {
            Length::Uniform(index) => {
                let (variable, offset) = &signature.uniforms[*index as usize];
                let name = Some(&variable.name).filter(|name| !name.starts_with('('));
                AxisLength::Given {
                    word: offset / 4,
                    name: name.map(|name| name.to_lowercase()).unwrap_or_default(),
                }
            }
            _ => AxisLength::Fixed(length.least() as u32),
        };
        let (binding, axes) =
            (signature.bindings.len() as u32 + 1, lengths.iter().map(axis).collect());
        signature.shapes.push(ShapedBinding { binding, axes, first_stride_word });
        Some(Type::array(element, lengths))
    }

    /// Adds the axes that the type of a function's parameter names, with the lengths of its `argument`'s.
    pub(super) fn name_axes(
        &mut self,
        ty: &Type,
        written: &Form,
        argument: Option<&Argument>,
        named: &mut Vec<NamedAxis>,
    ) -> Option<()> {
        let given = argument.and_then(|argument| self.draft.data_type(&argument.meaning));
        let mut given = given.iter().flat_map(Type::lengths);
        for wanted in ty.lengths() {
            let length = given.next();
            let Length::Open(Some(symbol)) = wanted else { continue };
            match (find(named, &symbol), argument) {
                (None, _) => named
                    .push(NamedAxis { name: written.with_kind(FormKind::Symbol(symbol)), length }),
                (Some(known), Some(argument))
                    if known.length.is_some() && known.length != length =>
                {
                    let message = format!(
                        "the function takes two axes named {0}, and nothing shows that they are equally long in this call. Give them one name where the arrays are declared, or write * for one {0}.",
                        symbol.name
                    );
                    return self.error(ErrorKind::Type, &argument.form, message);
                }
                _ => {}
            }
        }
        Some(())
    }

    /// Binds each axis's name to its length.
    pub(super) fn with_axes(&mut self, env: Env, axes: Vec<NamedAxis>) -> Env {
        axes.into_iter().fold(env, |env, NamedAxis { name, length }| {
            let ty = Type::scalar(Scalar::Uint);
            let meaning = match length {
                None => Meaning::Unknown,
                Some(Length::Uniform(index)) => {
                    Meaning::Place(Place { root: Root::Uniform(index), path: Vec::new(), ty })
                }
                Some(length) => Meaning::Place(self.draft.axis_variable(&name, length)),
            };
            self.with_variable(env, &name, Referent::Meaning(meaning))
        })
    }
}
