//! A shader's parameter list.

use super::meaning::Env;
use super::scope::Referent;
use super::shaped::NamedAxis;
use super::structure::name_of;
use super::{Elaborator, Meaning};
use crate::advice::did_you_mean;
use crate::advice::forms::{for_entry, for_parameter_word};
use crate::builtins::ANY_TEXTURE;
use crate::output::{Parameter, ParameterKind};
use crate::signature::{self, ShaderVariable};
use crate::tree::{Place, Root};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Form, limits};
use clsl_ir::{Access, Constant, Format, ImageKind, Rate, Resource, Stage};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Constant,
    Uniform,
    Shared,
    /// Before any `&` word.
    Input,
}

const SECTIONS: [(&str, Section); 3] = [
    ("&UNIFORM", Section::Uniform),
    ("&CONSTANT", Section::Constant),
    ("&SHARED", Section::Shared),
];
/// One `(name type option ...)`.
#[derive(Clone, Copy)]
struct Entry<'f> {
    section: Section,
    whole: &'f Form,
    name: &'f Form,
    /// What follows the name.
    rest: &'f [Form],
}

/// What a name means in the shader, and what Rust supplies for it.
type Declared = Option<(Referent, Option<ParameterKind>)>;

/// The names of all the parameters, which no axis may have, and the axes that have been named so far.
type Naming<'n> = (&'n [&'n Form], &'n mut Vec<NamedAxis>);

impl Entry<'_> {
    fn variable(&self, ty: Type) -> ShaderVariable {
        ShaderVariable { name: self.name.name().unwrap_or_default().into(), ty }
    }
}

fn place(root: Root, ty: Type) -> Referent {
    Referent::Meaning(Meaning::Place(Place { root, path: Vec::new(), ty }))
}

impl Elaborator<'_, '_> {
    /// Binds every parameter, and lists those that Rust supplies.
    pub(super) fn shader_parameters(&mut self, list: &Form, mut env: Env) -> (Env, Vec<Parameter>) {
        let entries = self.parameter_entries(list);
        let names = Vec::from_iter(entries.iter().map(|entry| entry.name));
        self.check_distinct(names.iter().copied());
        let mut axes = Vec::new();
        let mut kinds: Vec<Option<ParameterKind>> = entries.iter().map(|_| None).collect();
        // Constants come first, for the types that use them, and vertex inputs are the last bindings.
        for section in [Section::Constant, Section::Uniform, Section::Shared, Section::Input] {
            for (entry, kind) in
                entries.iter().zip(&mut kinds).filter(|(entry, _)| entry.section == section)
            {
                let is_field = section != Section::Shared
                    && (section != Section::Input
                        || self.draft.signature().stage != Some(Stage::Fragment));
                let (binding, declared) =
                    self.declare_parameter(*entry, env, (&names, &mut axes)).unwrap_or((
                        Referent::Meaning(Meaning::Unknown),
                        is_field.then_some(ParameterKind::Unknown),
                    ));
                (env, *kind) = (self.with_variable(env, entry.name, binding), declared);
            }
            env = self.with_axes(env, std::mem::take(&mut axes));
        }
        let signature = self.draft.signature_mut();
        signature.uniform_bytes = signature.uniform_bytes.next_multiple_of(4);
        let mut parameters: Vec<Parameter> = Vec::new();
        for (name, kind) in entries.iter().map(|entry| name_of(entry.name)).zip(kinds) {
            let is_new = parameters.iter().all(|earlier| earlier.name.text != name.text);
            parameters.extend(kind.filter(|_| is_new).map(|kind| Parameter { name, kind }));
        }
        (env, parameters)
    }

    fn parameter_entries<'f>(&mut self, list: &'f Form) -> Vec<Entry<'f>> {
        let (mut entries, mut section) = (Vec::new(), Section::Input);
        for whole in list.list().unwrap_or_default() {
            match (whole.name(), whole.list()) {
                (Some(word), _) if word.starts_with('&') => {
                    let nearest = SECTIONS.iter().min_by_key(|(known, _)| {
                        strsim::osa_distance(known, &word[..word.floor_char_boundary(20)])
                    });
                    section = nearest.map_or(section, |(_, section)| *section);
                    if nearest.is_none_or(|(known, _)| *known != word) {
                        let nearest = for_parameter_word(word).unwrap_or_else(|| {
                            did_you_mean(word, "", SECTIONS.map(|(known, _)| known))
                        });
                        self.error::<()>(ErrorKind::Syntax, whole, format!("a shader's parameters follow &UNIFORM, &CONSTANT or &SHARED, and not {word}.{nearest}"));
                    }
                }
                (_, Some([name, ..])) if name.keyword().is_some() => {
                    let advice = for_entry(whole, "(NAME TYPE)");
                    self.error::<()>(
                        ErrorKind::Syntax,
                        name,
                        format!("{name} stands where a name should.{advice}"),
                    );
                }
                (_, Some([name, rest @ ..])) => entries
                    .extend(self.binder(name).map(|name| Entry { section, whole, name, rest })),
                _ => entries.extend(self.binder(whole).map(|name| Entry {
                    section,
                    whole,
                    name,
                    rest: &[],
                })),
            }
        }
        if let Some(extra) = entries.get(limits::PARAMETERS) {
            self.typer().give_up::<()>(
                ErrorKind::Limit,
                extra.whole,
                format!(
                    "a shader has at most {} parameters. Gather some in a struct.",
                    limits::PARAMETERS
                ),
            );
            entries.truncate(limits::PARAMETERS);
        }
        entries
    }

    fn declare_parameter(&mut self, entry: Entry, env: Env, naming: Naming) -> Declared {
        let keywords: Vec<Option<&str>> = entry.rest.iter().skip(1).map(Form::keyword).collect();
        let is_vertex = self.draft.signature_mut().stage == Some(Stage::Vertex);
        match (entry.section, entry.rest.first(), &keywords[..]) {
            (Section::Constant, Some(ty), []) => self.constant_parameter(entry, ty, env),
            (Section::Shared, Some(ty), []) => self.shared_parameter(entry, ty, env),
            (Section::Uniform, Some(ty), []) if let Some((kind, compares)) = texture_type(ty) => {
                Some((self.image_binding(entry, Resource::Texture { kind, compares }, Access::Read), Some(ParameterKind::Texture { kind, compares })))
            }
            (Section::Uniform, Some(ty), []) => self.plain_parameter(entry, ty, env),
            (Section::Uniform, Some(ty), [Some("STORAGE"), Some("READ")]) => self.storage_parameter(entry, ty, Access::Read, env, naming),
            (Section::Uniform, Some(ty), [Some("STORAGE"), Some("WRITE")]) => self.storage_parameter(entry, ty, Access::Write, env, naming),
            (Section::Uniform, Some(ty), [Some("STORAGE"), Some("READ-WRITE")]) => self.storage_parameter(entry, ty, Access::ReadWrite, env, naming),
            (Section::Input, ..) if self.draft.signature_mut().stage == Some(Stage::Compute) => {
                self.error(ErrorKind::Syntax, entry.whole, format!("a compute shader has no inputs of its own: put &UNIFORM, &CONSTANT or &SHARED before {}.", entry.whole.brief()))
            }
            (Section::Input, Some(ty), [] | [Some("FLAT")] | [Some("FLAT"), None]) if !is_vertex => self.fragment_input(entry, ty, env),
            (Section::Input, Some(ty), [] | [Some("PER"), Some("VERTEX")]) if is_vertex => self.vertex_input(entry, ty, Rate::Vertex, env),
            (Section::Input, Some(ty), [Some("PER"), Some("INSTANCE")]) if is_vertex => self.vertex_input(entry, ty, Rate::Instance, env),
            (section, ..) => {
                let (shape, words): (_, &[&str]) = match section {
                    Section::Uniform => ("(NAME TYPE), (NAME TYPE :STORAGE :READ) or (NAME TYPE :STORAGE :READ-WRITE)", &["STORAGE", "READ", "WRITE", "READ-WRITE"]),
                    Section::Input if is_vertex => ("(NAME TYPE) or (NAME TYPE :PER :INSTANCE)", &["PER", "VERTEX", "INSTANCE"]),
                    Section::Input => ("(NAME TYPE), (NAME TYPE :FLAT) or (NAME STRUCT :FLAT (SLOT ...))", &["FLAT"]),
                    _ => ("(NAME TYPE)", &[]),
                };
                let nearest: String = keywords.iter().flatten().filter(|word| !words.contains(word)).take(1).map(|word| for_parameter_word(word).unwrap_or_else(|| did_you_mean(word, ":", words))).collect();
                let nearest = match (section, &keywords[..]) {
                    (Section::Constant, [None]) => " It has no default: Rust gives its value, in a field.".into(),
                    (Section::Input, [Some("FLAT"), ..]) if is_vertex => " It is the fragment shader that says which of its inputs are :FLAT.".into(),
                    (Section::Shared, [None]) => " It has no first value but zero: store another, and wait at a BARRIER.".into(),
                    _ => nearest,
                };
                self.error(ErrorKind::Syntax, entry.whole, format!("{} should be written {shape}.{nearest}", entry.whole.brief()))
            }
        }
    }

    fn constant_parameter(&mut self, entry: Entry, written: &Form, env: Env) -> Declared {
        let Type::Number(scalar, Shape::SCALAR) = self.settled_type(written, env)? else {
            return self.error(
                ErrorKind::Type,
                written,
                format!(
                    "a &CONSTANT is a scalar, and {} is not. Make it a plain uniform.",
                    written.brief()
                ),
            );
        };
        let (scalar, constants) = (scalar.stated()?, &mut self.draft.signature_mut().constants);
        constants.push(Constant { name: entry.name.name()?.to_lowercase(), scalar });
        Some((
            Referent::Constant(constants.len() as u32 - 1),
            Some(ParameterKind::Constant(scalar)),
        ))
    }

    fn shared_parameter(&mut self, entry: Entry, written: &Form, env: Env) -> Declared {
        self.typer().check_stage("A &SHARED variable", &[Stage::Compute], entry.whole)?;
        let ty = self.sized_type(written, env)?;
        let ty = self.settled(&ty);
        self.typer().check_variable_size(&ty, entry.whole)?;
        self.draft.signature_mut().shared.push(entry.variable(ty.clone()));
        Some((place(Root::Shared(self.draft.signature().shared.len() as u32 - 1), ty), None))
    }

    fn plain_parameter(&mut self, entry: Entry, written: &Form, env: Env) -> Declared {
        let ty = if image_kind(written).is_some() {
            None
        } else {
            Some(self.settled_type(written, env)?)
        };
        let Some(ty) = ty.filter(|ty| !ty.is_unsized()) else {
            return self.error(ErrorKind::Type, entry.whole, format!("{} is no plain value, so it needs :STORAGE :READ or :STORAGE :READ-WRITE after it.", written.brief()));
        };
        self.check_fixed(&ty, written, "a plain uniform")?;
        if ty.has_bool_slot() {
            self.check_storable(&ty, written, "a struct that Rust passes")?;
        }
        let (index, offset) = self.add_uniform(entry.variable(ty.clone()), entry.whole)?;
        let kind = ParameterKind::Plain { ty: self.rust_type(&ty, None), offset };
        Some((place(Root::Uniform(index), ty), Some(kind)))
    }

    /// Gives its index among the plain uniforms, and its first byte.
    pub(super) fn add_uniform(
        &mut self,
        variable: ShaderVariable,
        form: &Form,
    ) -> Option<(u32, u32)> {
        let offset = self.uniform_room(&variable.ty, form)?;
        let uniforms = &mut self.draft.signature_mut().uniforms;
        uniforms.push((variable, offset));
        Some((uniforms.len() as u32 - 1, offset))
    }

    /// Takes the next bytes of the plain uniforms that suit a `ty`, and gives the first.
    pub(super) fn uniform_room(&mut self, ty: &Type, form: &Form) -> Option<u32> {
        let offset =
            u64::from(self.draft.signature().uniform_bytes).next_multiple_of(ty.alignment());
        if offset + ty.size() > limits::UNIFORM_BYTES {
            return self.error(ErrorKind::Limit, form, format!("plain uniforms take at most {} bytes together. Make this one a storage buffer.", limits::UNIFORM_BYTES));
        }
        self.draft.signature_mut().uniform_bytes = (offset + ty.size()) as u32;
        Some(offset as u32)
    }

    fn add_binding(&mut self, variable: ShaderVariable, resource: Resource, access: Access) -> u32 {
        self.draft.signature_mut().bindings.push(signature::BoundResource {
            variable,
            resource,
            access,
        });
        self.draft.signature().bindings.len() as u32 - 1
    }

    fn image_binding(&mut self, entry: Entry, resource: Resource, access: Access) -> Referent {
        let ty = Type::Image(self.draft.signature().bindings.len() as u32);
        Referent::Meaning(Meaning::Image(self.add_binding(entry.variable(ty), resource, access)))
    }

    fn storage_parameter(
        &mut self,
        entry: Entry,
        written: &Form,
        access: Access,
        env: Env,
        (names, axes): Naming,
    ) -> Declared {
        if access != Access::Read {
            self.typer().check_stage(
                "Writing to storage",
                &[Stage::Compute, Stage::Fragment],
                entry.whole,
            )?;
        }
        if let Some(kind) = image_kind(written) {
            let format = self.image_format(written)?;
            return Some((
                self.image_binding(entry, Resource::Image { kind, format }, access),
                Some(ParameterKind::Image { kind, format, access }),
            ));
        }
        if access == Access::Write {
            return self.error(
                ErrorKind::Syntax,
                &entry.rest[2],
                "only an image can be :WRITE. Declare a buffer that is written :READ-WRITE.",
            );
        }
        let ty = self.type_naming_axes(written, env, names)?;
        let ty = self.settled(&ty);
        let is_shaped =
            ty.has_axis(|length| matches!(length, Length::Open(_) | Length::Uniform(_)));
        let checks = self.check_fixed(&ty, written, "a buffer");
        let checks = checks.and_then(|()| self.check_storable(&ty, written, "a buffer"));
        // The axes get their names even so, or each use of one would be refused too.
        let ty = if is_shaped { self.shape(entry.name, &ty, written, axes)? } else { ty };
        checks?;
        let rank = ty.axes().0.len();
        let (ty, element) = self.add_buffer(entry, ty, access, None);
        let element = self.rust_type(&element, None);
        let kind = match is_shaped {
            true => ParameterKind::Shaped { element, axes: rank, access },
            false => ParameterKind::Buffer { element, access },
        };
        Some((
            place(Root::Buffer(self.draft.signature().bindings.len() as u32 - 1), ty),
            Some(kind),
        ))
    }

    /// Gives the buffer's type in the shader, and the type of its elements in Rust.
    fn add_buffer(
        &mut self,
        entry: Entry,
        mut ty: Type,
        access: Access,
        rate: Option<Rate>,
    ) -> (Type, Type) {
        let (_, element) = ty.axes();
        let length = (!ty.is_unsized()).then(|| (ty.size() / element.size()) as u32);
        if length.is_none() && !ty.has_axis(|length| matches!(length, Length::Uniform(_))) {
            ty = Type::array(
                element.clone(),
                vec![Length::Bound(self.draft.signature().bindings.len() as u32)],
            );
        }
        self.add_binding(
            entry.variable(ty.clone()),
            Resource::Buffer { element_size: element.size() as u32, length, rate },
            access,
        );
        (ty, element)
    }

    fn image_format(&mut self, written: &Form) -> Option<Format> {
        let name = if let Some([_, format]) = written.list() {
            format.keyword().unwrap_or("")
        } else {
            ""
        };
        let names = Format::STORED.map(|format| format!("{format:?}").to_uppercase());
        if let Some(index) = names.iter().position(|known| known == name) {
            return Some(Format::STORED[index]);
        }
        let advice = match ["SRGB", "BGRA", "DEPTH"].iter().any(|part| name.contains(part)) {
            true => " An image of sRGB, BGRA or depths is read as a texture, and written by drawing on it.".into(),
            false => did_you_mean(name, ":", &names),
        };
        let message = format!("a storage image's format is one of :{}.{advice}", names.join(", :"));
        self.error(ErrorKind::UnknownName, written, message)
    }

    fn vertex_input(&mut self, entry: Entry, written: &Form, rate: Rate, env: Env) -> Declared {
        let ty = self.settled_type(written, env)?;
        let value = self.input(entry.variable(ty.clone()), [entry.name, written], false)?;
        self.add_buffer(
            entry,
            Type::array(ty.clone(), vec![Length::Any]),
            Access::Read,
            Some(rate),
        );
        let kind = ParameterKind::VertexInput { element: self.rust_type(&ty, None), rate };
        let local = self.draft.named_local(entry.name, &Meaning::Value(value), ty);
        Some((Referent::Meaning(Meaning::Place(local)), Some(kind)))
    }

    fn fragment_input(&mut self, entry: Entry, written: &Form, env: Env) -> Declared {
        let (ty, flat) = (self.settled_type(written, env)?, entry.rest.get(2..));
        let value = self.varying(entry.variable(ty.clone()), [entry.name, written], flat)?;
        let local = self.draft.named_local(entry.name, &value, ty);
        Some((Referent::Meaning(Meaning::Place(local)), None))
    }
}

fn image_kind(ty: &Form) -> Option<ImageKind> {
    let suffix = ty.list()?.first()?.keyword()?.strip_prefix("IMAGE-")?;
    ANY_TEXTURE.plain.iter().copied().find(|kind| kind.suffix().eq_ignore_ascii_case(suffix))
}

/// Its kind, and whether it compares.
fn texture_type(ty: &Form) -> Option<(ImageKind, bool)> {
    let keyword =
        ty.keyword().filter(|it| it.starts_with("TEXTURE-") || it.starts_with("SHADOW-"))?;
    let (_, kind, compares) = ANY_TEXTURE.types().find(|(name, ..)| name == keyword)?;
    Some((kind, compares))
}
