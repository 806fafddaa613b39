//! Types as they are written, and as Rust sees them.

use super::binding::split_doc;
use super::meaning::{Callee, Env};
use super::scope::Referent;
use super::structure::name_of;
use super::{Call, Elaborator, Values};
use crate::advice;
use crate::names::{Global, ItemId, Lookup, Namespace, Role};
use crate::output::{DataType, Deftype};
use crate::types::{Length, Shape, Type, named_type};
use crate::{ErrorKind, Form, FormKind, ItemKind, Symbol};
use clsl_ir::Scalar;

/// What a symbol can mean where a type stands.
pub enum TypeName {
    /// A generic shader's type parameter, which is this type.
    Parameter(Type),
    Struct(ItemId),
    /// A `deftype`.
    Defined(ItemId),
}

/// `form` without the quote that Lisp would want before a type or a list of lengths.
pub fn unquoted(form: &Form) -> &Form {
    match form.list() {
        Some([_, quoted]) if form.head() == Some("QUOTE") => quoted,
        _ => form,
    }
}

/// The type of an array's innermost elements, as it is written.
fn element_form(ty: &Form) -> &Form {
    match ty.list() {
        Some([head, element, ..]) if head.keyword() == Some("ARRAY") => element_form(element),
        _ => ty,
    }
}

impl Elaborator<'_, '_> {
    /// An array with no length has [`Length::Any`], which only some uses allow.
    pub(super) fn parse_type(&mut self, form: &Form, env: Env) -> Option<Type> {
        self.read_type(form, env, None)
    }

    /// As [`parse_type`](Self::parse_type), where a name that means nothing, and is not among the
    /// `parameters`, names an axis.
    pub(super) fn type_naming_axes(
        &mut self,
        form: &Form,
        env: Env,
        parameters: &[&Form],
    ) -> Option<Type> {
        self.read_type(form, env, Some(parameters))
    }

    /// For a type that fixes bytes, which `type-of` a literal must not leave open.
    pub(super) fn settled_type(&mut self, form: &Form, env: Env) -> Option<Type> {
        self.parse_type(form, env).map(|ty| self.settled(&ty))
    }

    pub(super) fn settled(&self, ty: &Type) -> Type {
        ty.with_scalar(|var| self.draft.types().scalar(var).into())
    }

    fn read_type(&mut self, form: &Form, env: Env, parameters: Option<&[&Form]>) -> Option<Type> {
        if let Some(message) = advice::types::misplaced_image(form) {
            return self.error(ErrorKind::Type, form, message);
        }
        let ty = match (&form.kind, form.list().unwrap_or_default()) {
            (FormKind::Keyword(name), _) => match named_type(name) {
                Some((scalar, shape)) => Type::Number(scalar.into(), shape),
                None => {
                    return self.error(
                        ErrorKind::UnknownName,
                        form,
                        format!("there is no type {form}.{}", advice::types::for_type(form).unwrap_or_default()),
                    );
                }
            },
            (FormKind::Symbol(symbol), _) => match self.type_named(form, symbol, env)? {
                Some(TypeName::Parameter(ty)) => ty,
                Some(TypeName::Struct(item)) => Type::Struct(self.structure(item, form)?),
                Some(TypeName::Defined(item)) => {
                    let call = form.with_kind(FormKind::List([form.clone()].into()));
                    self.defining(item, form, |this| this.defined_type(item, &call, env, parameters))?
                }
                None => return self.unknown_name(Namespace::Type, form, symbol, env),
            },
            (_, [head, ..])
                if let Some(symbol) = head.symbol()
                    && let Some(TypeName::Defined(item)) = self.type_named(head, symbol, env)? =>
            {
                self.deeper(form, |this| this.defined_type(item, form, env, parameters))?
            }
            (_, [_, value]) if form.head() == Some("TYPE-OF") => self.type_of(value, env)?,
            (_, [head, element, size]) if head.keyword() == Some("VEC") && size.keyword().is_none() => match (
                self.parse_type(element, env)?,
                self.length(size, env)?,
            ) {
                (Type::Number(scalar, Shape::SCALAR), Length::Fixed(size @ 2..=4)) => {
                    Type::Number(scalar, Shape::vector(size))
                }
                _ => return self.error(
                    ErrorKind::Type,
                    form,
                    "a vector has 2, 3 or 4 components of a scalar type. For more, use an array.",
                ),
            },
            (_, [head, element, lengths @ ..])
                if head.keyword() == Some("ARRAY") && lengths.len() < 2 && lengths.iter().all(|length| length.keyword().is_none()) =>
            {
                let element = self.sized_type(element, env);
                let axes = lengths
                    .first()
                    .map_or(Some(vec![Length::Any]), |lengths| self.axes(lengths, env, parameters));
                self.typer().array_type(element?, axes?, form)?
            }
            (_, [head, element, shape]) if head.keyword() == Some("TILE") => {
                self.tile_type([element, shape], env, parameters)?
            }
            _ => {
                let kinds = " A type is a keyword like :FLOAT or :VEC3, a struct's or a DEFTYPE's name, (:VEC TYPE N), (:ARRAY TYPE N), (:ARRAY TYPE (N M ...)), (:TILE TYPE (M N)) or (TYPE-OF FORM).";
                let advice = advice::types::for_type(form).unwrap_or(kinds.into());
                return self.error(ErrorKind::Syntax, form, format!("{} is no type.{advice}", form.brief()));
}
        };
        Some(ty)
    }

    /// The outer `None` is a refusal, and the inner one a name that nothing defines.
    pub(super) fn type_named(
        &mut self,
        form: &Form,
        symbol: &Symbol,
        env: Env,
    ) -> Option<Option<TypeName>> {
        let parameter = |referent| match referent {
            Some(Referent::Type(ty)) => ty.map(|ty| Some(TypeName::Parameter(ty))),
            _ => Some(None),
        };
        if let found @ Some(_) = self.scopes.find(env.types, symbol) {
            return parameter(found);
        }
        Some(Some(match self.global(Namespace::Type, form, symbol)? {
            Some(Global { item, role: Role::Itself(ItemKind::Type) }) => TypeName::Defined(item),
            Some(global) => TypeName::Struct(global.item),
            None => return parameter(self.scopes.find_introduced(env.types, symbol)),
        }))
    }

    /// The type that the `deftype` `item` makes of `call`, as a macro would.
    pub(super) fn expand_type(&mut self, item: ItemId, call: &Form, env: Env) -> Option<Form> {
        let definition = self.globals.names().form(item);
        self.expand_macro(definition, 1, Call { form: call, arguments: &[], env, want: 1 })
    }

    fn defined_type(
        &mut self,
        item: ItemId,
        call: &Form,
        env: Env,
        parameters: Option<&[&Form]>,
    ) -> Option<Type> {
        let expansion = self.expand_type(item, call, env)?;
        self.read_type(&expansion, env, parameters)
    }

    /// The `deftype` as Rust has it, if it takes no arguments and Rust has such a type.
    pub fn export_type(mut self) -> Option<Deftype> {
        let form = self.globals.names().form(self.item);
        let parts = form.list().unwrap_or_default();
        let names_a_type = |form: &Form| {
            let find = |symbol| self.globals.names().lookup(Namespace::Type, symbol);
            form.symbol().is_some_and(|symbol| matches!(find(symbol), Lookup::Found(_)))
        };
        let mistake = match parts {
            [_, name, ty] => Some((
                ty,
                format!(
                    "a DEFTYPE has a list of parameters, which may be empty: (DEFTYPE {name} () {}).",
                    ty.brief()
                ),
            )),
            [_, _, list, ty] if list.list().is_some_and(<[_]>::is_empty) && names_a_type(ty) => {
                Some((
                    ty,
                    format!(
                        "a DEFTYPE's body runs as a macro's does, so quote a type's name: '{ty}."
                    ),
                ))
            }
            _ => None,
        };
        if let Some((form, message)) = mistake {
            self.globals.refuse(self.item);
            return self.error(ErrorKind::Syntax, form, message);
        }
        self.check_macro();
        let [_, name, parameters, body @ ..] = self.globals.names().form(self.item).list()? else {
            return None;
        };
        let (doc, forms) = split_doc(body);
        if let [.., last] = forms
            && last.list().and_then(<[Form]>::first).is_some_and(|head| head.keyword().is_some())
        {
            self.globals.refuse(self.item);
            let message = format!(
                "a DEFTYPE's body runs as a macro's does, so a type that is a list needs a template: ~{} in Rust source, and with a backquote in a file.",
                last.brief()
            );
            return self.error(ErrorKind::Syntax, last, message);
        }
        parameters.list().filter(|list| list.is_empty())?;
        let Some(ty) = self.type_naming_axes(name, Env::global(self.item.0), &[]) else {
            self.globals.refuse(self.item);
            return Some(Deftype { name: name_of(name), doc: None, ty: DataType::Unknown });
        };
        let doc = doc.map(String::from);
        (!ty.is_unsized() && !ty.has_bool_slot() && !matches!(ty, Type::Tile(_))).then(|| Deftype {
            name: name_of(name),
            doc,
            ty: self.rust_type(&ty, None),
        })
    }

    /// The type of `form`, of which no code is kept.
    fn type_of(&mut self, form: &Form, env: Env) -> Option<Type> {
        let enclosing = self.draft.begin_reachable();
        let value = self.argument_as(form, env, true);
        self.draft.end(enclosing);
        let Some(ty) = self.draft.data_type(&value.meaning) else {
            return self.typer().wrong_type(
                &value,
                "TYPE-OF takes a number, an array or a struct",
                "",
            );
        };
        let (types, (mut axes, element)) = (self.draft.types(), ty.axes());
        // The value that is a SUBSEQ's length has gone with the code.
        axes.iter_mut()
            .filter(|it| matches!(it, Length::Value(_)))
            .for_each(|it| *it = Length::Any);
        let stated =
            |var| if types.class(var).is_single() { types.scalar(var).into() } else { var };
        Some(Type::array(element, axes).with_scalar(stated))
    }

    pub(super) fn type_of_form(&mut self, call: Call) -> Values {
        let message = "TYPE-OF gives no value: it stands where a type does, as in (COERCE 1 (TYPE-OF X)). To choose by a type, use TYPECASE.";
        self.error(ErrorKind::Syntax, call.form, message)
    }

    pub(super) fn sized_type(&mut self, form: &Form, env: Env) -> Option<Type> {
        let ty = self.parse_type(form, env)?;
        self.check_no_tile(&ty, form)?;
        if ty.is_unsized() {
            return self.error(ErrorKind::Type, form, format!("{} needs a length here: only a whole storage buffer, or a function's parameter, may leave it out.", form.brief()));
        }
        Some(ty)
    }

    pub(super) fn check_no_tile(&mut self, ty: &Type, form: &Form) -> Option<()> {
        let Type::Tile(_) = ty else { return Some(()) };
        self.error(ErrorKind::Type, form, "a tile is kept only in a local variable. To keep its elements, store it in a buffer with TILE-STORE.")
    }

    /// One length, or a list of them. A list headed by a function's name is one length.
    pub(super) fn axes(
        &mut self,
        form: &Form,
        env: Env,
        parameters: Option<&[&Form]>,
    ) -> Option<Vec<Length>> {
        let Some(parts @ [head, rest @ ..]) = form.list() else {
            return Some(vec![
                self.open_length(form, env, None).or_else(|| self.length(form, env))?,
            ]);
        };
        let callee =
            head.symbol().map_or(Some(None), |symbol| self.find_callee(head, symbol, env))?;
        // `(w h)` is two lengths where W is a parameter, though there is a function W too.
        let is_parameter =
            head.symbol().is_some_and(|symbol| self.scopes.find(env.variables, symbol).is_some());
        // So is `(w h)` where neither means anything else, and `(* 4 *)`, which is no product.
        let open = Vec::from_iter(rest.iter().map(|part| self.open_length(part, env, parameters)));
        let is_open = open.contains(&Some(Length::Open(None)))
            || (!open.is_empty() && open.iter().all(Option::is_some));
        let is_call = callee.is_some_and(|callee| match callee {
            Callee::Macro(..) => true,
            _ => !(is_open || (is_parameter && callee.is_place())),
        });
        if is_call {
            return Some(vec![self.length(form, env)?]);
        }
        let axis =
            |part| self.open_length(part, env, parameters).or_else(|| self.length(part, env));
        Vec::from_iter(parts.iter().map(axis)).into_iter().collect()
    }

    pub(super) fn lengths(&mut self, forms: &[Form], env: Env) -> Option<Vec<Length>> {
        forms.iter().map(|form| self.length(form, env)).collect::<Vec<_>>().into_iter().collect()
    }

    /// A type whose bytes Rust shares, so that it holds no `:bool`.
    pub(super) fn check_storable(&mut self, ty: &Type, form: &Form, holder: &str) -> Option<()> {
        self.check_no_tile(ty, form)?;
        let Some(leaf) = ty.bool_leaf() else { return Some(()) };
        let form = element_form(form);
        let slot = match leaf.path.rsplit_once('.') {
            Some((_, slot)) => format!(", and the slot {slot} of {form} is one"),
            None => String::new(),
        };
        self.error(ErrorKind::Type, form, format!("{holder} cannot hold a :BOOL, which has no fixed bytes on a GPU{slot}. Use a :UINT of 0 or 1."))
    }

    pub(super) fn check_fixed(&mut self, ty: &Type, form: &Form, holder: &str) -> Option<()> {
        if ty.has_axis(|length| matches!(length, Length::Specialized(_))) {
            return self.error(ErrorKind::NotConstant, form, format!("the lengths in {holder} are part of a Rust type, so they cannot depend on a &CONSTANT. Use a DEFCONSTANT, or a storage buffer with no length, like (:ARRAY :FLOAT)."));
        }
        Some(())
    }

    /// `ty` as Rust has it, with `scalar` in place of its own if one is given.
    pub(super) fn rust_type(&self, ty: &Type, scalar: Option<Scalar>) -> DataType {
        match (ty, ty.element()) {
            (_, Some((element, length))) => {
                DataType::Array(Box::new(self.rust_type(&element, scalar)), length.least() as u32)
            }
            (Type::Number(var, _), _) => {
                DataType::Scalar(scalar.unwrap_or(self.draft.types().scalar(*var)))
            }
            (Type::Struct(definition), _) => {
                DataType::Struct(definition.library, definition.name.to_string())
            }
            (Type::Array(_) | Type::Image(_) | Type::Tile(_), _) => DataType::Unknown,
        }
    }

    pub(super) fn the_form(&mut self, call: Call) -> Values {
        let (ty, value) = (
            self.parse_type(&call.arguments[0], call.env),
            self.argument_as(&call.arguments[1], call.env, true),
        );
        self.typer().expect(&value, &ty?, |ty| format!("THE says that this is {ty}"))?;
        self.draft.note_stated_type(&value.meaning);
        Some(vec![value.meaning])
    }
}
